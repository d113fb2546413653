find_package(Eigen3 REQUIRED NO_MODULE)
wavemeter_library(energy PUBLIC wavemeter::model PRIVATE Eigen3::Eigen)
