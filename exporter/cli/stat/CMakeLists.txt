wavemeter_library(cli_stat PUBLIC wavemeter::cli_common PRIVATE wavemeter::devices)
