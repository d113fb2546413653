wavemeter_library(ledger PUBLIC wavemeter::model)
