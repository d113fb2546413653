wavemeter_library(estimators PUBLIC wavemeter::model)
