wavemeter_library(counters PUBLIC wavemeter::protocol wavemeter::config PRIVATE wavemeter::devices
                  TEST wavemeter::accounting)
