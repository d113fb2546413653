wavemeter_library(cli_record
  PUBLIC wavemeter::cli_common wavemeter::cli_recording
  PRIVATE wavemeter::cli_stat wavemeter::rings)
