wavemeter_library(counters PUBLIC wavemeter::model wavemeter::config wavemeter::pm4 PRIVATE wavemeter::devices)
