cmake_minimum_required(VERSION 3.25)
project(wavemeter VERSION 0.1.0 LANGUAGES C CXX)

include(cmake/Toolchain.cmake)
include(cmake/Targets.cmake)
include(cmake/Dependencies.cmake)
include(cmake/CommonHeaders.cmake)

wavemeter_add_subdirectories()
