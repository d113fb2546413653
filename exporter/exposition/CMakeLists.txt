pkg_check_modules(LIBDEFLATE REQUIRED IMPORTED_TARGET GLOBAL libdeflate)
find_package(prometheus-cpp REQUIRED CONFIG GLOBAL)
wavemeter_library(exposition PUBLIC wavemeter::base PRIVATE PkgConfig::LIBDEFLATE TEST prometheus-cpp::core z)
