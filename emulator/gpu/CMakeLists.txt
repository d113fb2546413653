wavemeter_library(emu_gpu PUBLIC fmt::fmt)
