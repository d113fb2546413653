find_package(spdlog REQUIRED)
find_package(utf8cpp REQUIRED)
# Little of spdlog is used, and its shared library would keep 0.4 MiB resident.
wavemeter_library(base PUBLIC fmt::fmt tl::expected Threads::Threads PRIVATE spdlog::spdlog_header_only utf8cpp cap)
