find_package(Eigen3 REQUIRED NO_MODULE)
wavemeter_library(estimators PUBLIC wavemeter::model PRIVATE Eigen3::Eigen)
