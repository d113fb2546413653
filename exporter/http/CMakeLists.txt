find_package(OpenSSL REQUIRED)

set(CIVETWEB_PREFIX ${WAVEMETER_CACHE}/civetweb-1.16)
if(NOT EXISTS ${CIVETWEB_PREFIX}/lib/libcivetweb.a)
  message(FATAL_ERROR "civetweb 1.16 is not in ${CIVETWEB_PREFIX}: run scripts/build-civetweb")
endif()
add_library(pinned_civetweb STATIC IMPORTED GLOBAL)
set_target_properties(pinned_civetweb PROPERTIES
  IMPORTED_LOCATION ${CIVETWEB_PREFIX}/lib/libcivetweb.a
  INTERFACE_INCLUDE_DIRECTORIES ${CIVETWEB_PREFIX}/include
  INTERFACE_LINK_LIBRARIES "OpenSSL::SSL;Threads::Threads")

wavemeter_library(http
  PUBLIC wavemeter::base wavemeter::config
  PRIVATE wavemeter::catalogue pinned_civetweb OpenSSL::SSL crypt
  TEST wavemeter::catalogue crypt)
target_link_options(wavemeter_http INTERFACE LINKER:--wrap=accept LINKER:--undefined=__wrap_accept)
