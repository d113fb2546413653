wavemeter_library(cli_top PUBLIC wavemeter::cli_common)
