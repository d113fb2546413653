wavemeter_library(protocol PUBLIC wavemeter::model wavemeter::pm4)
