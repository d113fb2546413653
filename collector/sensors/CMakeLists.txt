wavemeter_library(sensors PUBLIC wavemeter::model PRIVATE wavemeter::devices)
