wavemeter_library(jobs PUBLIC wavemeter::store PRIVATE nlohmann_json::nlohmann_json)
