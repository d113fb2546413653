# The scripts are served as one, in this order.
set(PAGE_FILES status.html status.css dom.js rates.js map.js node.js device.js main.js)
foreach(name IN LISTS PAGE_FILES)
  cmake_path(GET name EXTENSION type)
  string(SUBSTRING ${type} 1 -1 type)
  file(READ page/${name} text)
  string(APPEND PAGE_${type} "${text}")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS page/${name})
endforeach()
configure_file(page_files.h.in page_files.h @ONLY)

wavemeter_library(status PUBLIC wavemeter::figures PRIVATE nlohmann_json::nlohmann_json)
target_include_directories(wavemeter_status PRIVATE ${PROJECT_BINARY_DIR})
