find_package(spdlog REQUIRED)
wavemeter_library(base PUBLIC fmt::fmt tl::expected Threads::Threads PRIVATE spdlog::spdlog cap)
