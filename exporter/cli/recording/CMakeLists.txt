wavemeter_library(cli_recording PUBLIC wavemeter::base PRIVATE nlohmann_json::nlohmann_json)
