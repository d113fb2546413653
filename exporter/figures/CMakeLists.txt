find_library(MUPARSER muparser REQUIRED)
wavemeter_library(figures PUBLIC wavemeter::model wavemeter::pm4 PRIVATE ${MUPARSER} wavemeter::config)
