wavemeter_library(activity PUBLIC wavemeter::model)
