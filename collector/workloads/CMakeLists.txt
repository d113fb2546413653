wavemeter_library(workloads PUBLIC wavemeter::model)
