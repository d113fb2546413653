wavemeter_library(cli_report
  PUBLIC wavemeter::cli_recording wavemeter::estimators
  PRIVATE wavemeter::cli_common wavemeter::pm4 nlohmann_json::nlohmann_json)
