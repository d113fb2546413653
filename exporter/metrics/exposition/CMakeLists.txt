pkg_check_modules(LIBISAL REQUIRED IMPORTED_TARGET GLOBAL libisal)
find_package(prometheus-cpp REQUIRED CONFIG GLOBAL)
wavemeter_library(exposition PUBLIC wavemeter::base PRIVATE PkgConfig::LIBISAL TEST prometheus-cpp::core z)
