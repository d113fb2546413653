wavemeter_library(devices PUBLIC wavemeter::model PRIVATE PkgConfig::LIBDRM_AMDGPU)
