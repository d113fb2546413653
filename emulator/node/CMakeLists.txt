wavemeter_library(emu_node PUBLIC wavemeter::emu_scenario wavemeter::emu_wire Threads::Threads
                  PRIVATE nlohmann_json::nlohmann_json)
