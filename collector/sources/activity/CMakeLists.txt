wavemeter_library(activity PUBLIC wavemeter::queues wavemeter::drm)
