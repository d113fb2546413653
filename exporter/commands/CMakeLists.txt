find_package(CLI11 REQUIRED)
wavemeter_library(commands PUBLIC wavemeter::config PRIVATE wavemeter::devices CLI11::CLI11 nlohmann_json::nlohmann_json)
