file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(wavemeter-emu-preload MODULE ${sources})
wavemeter_compile_settings(wavemeter-emu-preload)
set_target_properties(wavemeter-emu-preload PROPERTIES
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${WAVEMETER_EMU_LIBRARY_DIR}
                      LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_link_libraries(wavemeter-emu-preload PRIVATE wavemeter::emu_wire Threads::Threads ${CMAKE_DL_LIBS})
# A newer ROCr brings its own libstdc++, which cannot be loaded once the system's is.
target_link_options(wavemeter-emu-preload PRIVATE -static-libstdc++ -static-libgcc LINKER:--gc-sections
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
install(TARGETS wavemeter-emu-preload DESTINATION ${WAVEMETER_EMU_LIBRARY_DIR} COMPONENT emulator)
