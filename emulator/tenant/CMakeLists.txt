wavemeter_library(emu_tenant PUBLIC wavemeter::emu_wire fmt::fmt ${CMAKE_DL_LIBS})
