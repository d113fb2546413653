wavemeter_library(energy PUBLIC wavemeter::model)
