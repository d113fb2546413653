wavemeter_library(rings PUBLIC wavemeter::model)
