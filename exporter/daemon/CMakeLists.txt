wavemeter_library(daemon
  PUBLIC wavemeter::config
  PRIVATE wavemeter::control wavemeter::http wavemeter::jobs wavemeter::status)
