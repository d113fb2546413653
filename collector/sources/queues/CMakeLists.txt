wavemeter_library(queues PUBLIC wavemeter::presence wavemeter::probes wavemeter::rings)
