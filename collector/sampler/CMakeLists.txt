wavemeter_add_subdirectories()
wavemeter_library(sampler PUBLIC wavemeter::protocol wavemeter::rocr wavemeter::devices)
wavemeter_program(wavemeter-sampler wavemeter::sampler)
