# The event ids are embedded as text, which costs the compiler nothing.
foreach(generation gfx9 gfx12)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS data/${generation}.events)
  file(READ data/${generation}.events ${generation}_events)
endforeach()
configure_file(data/event_data.cpp.in event_data.cpp @ONLY)

wavemeter_library(pm4 SOURCES ${CMAKE_CURRENT_BINARY_DIR}/event_data.cpp PUBLIC wavemeter::base)
