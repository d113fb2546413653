# Event ids and register names are embedded as text, which costs the compiler nothing.
set(embedded)
foreach(table event register)
  foreach(generation gfx9 gfx12)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS data/${generation}.${table}s)
    file(READ data/${generation}.${table}s ${generation}_${table}s)
  endforeach()
  configure_file(data/${table}_data.cpp.in ${table}_data.cpp @ONLY)
  list(APPEND embedded ${CMAKE_CURRENT_BINARY_DIR}/${table}_data.cpp)
endforeach()

wavemeter_library(pm4 SOURCES ${embedded} PUBLIC wavemeter::base)
