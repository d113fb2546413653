wavemeter_library(pm4 PUBLIC wavemeter::base)
