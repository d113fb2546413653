wavemeter_library(rocr PUBLIC wavemeter::base PRIVATE ${CMAKE_DL_LIBS})
