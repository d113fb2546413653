wavemeter_library(sensors PUBLIC wavemeter::model PRIVATE PkgConfig::LIBDRM_AMDGPU)
