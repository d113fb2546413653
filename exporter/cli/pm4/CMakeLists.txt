wavemeter_library(cli_pm4 PUBLIC wavemeter::config)
