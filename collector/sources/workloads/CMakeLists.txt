pkg_check_modules(GRPC REQUIRED IMPORTED_TARGET grpc++ protobuf)
find_program(PROTOC protoc REQUIRED)

set(generated ${CMAKE_CURRENT_BINARY_DIR}/pod_resources.pb.cc ${CMAKE_CURRENT_BINARY_DIR}/pod_resources.pb.h)
add_custom_command(
  OUTPUT ${generated}
  COMMAND ${PROTOC} -I${CMAKE_CURRENT_SOURCE_DIR} --cpp_out=${CMAKE_CURRENT_BINARY_DIR} pod_resources.proto
  DEPENDS pod_resources.proto)

wavemeter_library(workloads SOURCES ${generated} PUBLIC wavemeter::model PRIVATE PkgConfig::GRPC)
target_include_directories(wavemeter_workloads SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
