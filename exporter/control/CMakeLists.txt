wavemeter_library(control PUBLIC wavemeter::node PRIVATE wavemeter::status)
