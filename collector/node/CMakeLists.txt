wavemeter_library(node
  PUBLIC wavemeter::counters wavemeter::activity wavemeter::workloads wavemeter::sensors wavemeter::accounting
         wavemeter::store wavemeter::health
  PRIVATE wavemeter::devices)
