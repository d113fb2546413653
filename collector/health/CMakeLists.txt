wavemeter_library(health PUBLIC wavemeter::model)
