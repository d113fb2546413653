wavemeter_library(jobs PUBLIC wavemeter::store wavemeter::figures PRIVATE nlohmann_json::nlohmann_json)
