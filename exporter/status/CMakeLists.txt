foreach(type html css js)
  file(READ page/status.${type} PAGE_${type})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS page/status.${type})
endforeach()
configure_file(page_files.h.in page_files.h @ONLY)

wavemeter_library(status PUBLIC wavemeter::model wavemeter::pm4 PRIVATE nlohmann_json::nlohmann_json)
target_include_directories(wavemeter_status PRIVATE ${PROJECT_BINARY_DIR})
