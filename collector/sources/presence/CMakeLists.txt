wavemeter_library(presence PUBLIC wavemeter::model)
