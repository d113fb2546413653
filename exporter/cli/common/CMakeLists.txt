wavemeter_library(cli_common PUBLIC wavemeter::node wavemeter::control wavemeter::status PRIVATE wavemeter::devices)
