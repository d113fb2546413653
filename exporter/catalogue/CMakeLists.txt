wavemeter_library(catalogue PUBLIC wavemeter::exposition wavemeter::model)
