wavemeter_library(drm PUBLIC wavemeter::presence wavemeter::probes)
