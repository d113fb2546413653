wavemeter_library(node
  PUBLIC wavemeter::counters wavemeter::activity wavemeter::workloads wavemeter::ledger wavemeter::sensors wavemeter::energy
  PRIVATE wavemeter::devices)
