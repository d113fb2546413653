wavemeter_add_subdirectories()
wavemeter_library(accounting PUBLIC wavemeter::model PRIVATE wavemeter::estimators wavemeter::energy)
