wavemeter_library(model PUBLIC wavemeter::config)
