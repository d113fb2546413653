pkg_check_modules(LIBELF REQUIRED IMPORTED_TARGET GLOBAL libelf)
wavemeter_library(rings PUBLIC wavemeter::model PRIVATE PkgConfig::LIBELF)
