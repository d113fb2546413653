# `cmake --install build` installs the components exporter and emulator. `cpack --config build/CPackConfig.cmake`
# makes a .deb of each.
install(TARGETS wavemeter COMPONENT exporter)
install(TARGETS wavemeter-sampler wavemeter-selftest DESTINATION libexec/wavemeter COMPONENT exporter)
install(PROGRAMS slurm-hook DESTINATION libexec/wavemeter COMPONENT exporter)

set(manual ${CMAKE_CURRENT_BINARY_DIR}/wavemeter.1.gz)
add_custom_command(OUTPUT ${manual} DEPENDS wavemeter.1
                   COMMAND gzip -9n <${CMAKE_CURRENT_SOURCE_DIR}/wavemeter.1 >${manual})
add_custom_target(manual ALL DEPENDS ${manual})
add_dependencies(programs manual)

install(FILES ${manual} DESTINATION ${CMAKE_INSTALL_MANDIR}/man1 COMPONENT exporter)
install(FILES wavemeter.service DESTINATION lib/systemd/system COMPONENT exporter)
install(FILES completions/wavemeter.bash RENAME wavemeter
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions COMPONENT exporter)
install(DIRECTORY ../charts/wavemeter/dashboards ../charts/wavemeter/rules
        DESTINATION ${CMAKE_INSTALL_DATADIR}/wavemeter COMPONENT exporter)
install(FILES ../config/wavemeter.yaml ../config/wavemeter.schema.json DESTINATION ${CMAKE_INSTALL_DATADIR}/wavemeter
        COMPONENT exporter)
install(DIRECTORY ../docs/ DESTINATION ${CMAKE_INSTALL_DOCDIR} COMPONENT exporter)
install(FILES ../CHANGELOG.md DESTINATION ${CMAKE_INSTALL_DOCDIR} COMPONENT exporter)
install(FILES ../LICENSE RENAME copyright DESTINATION ${CMAKE_INSTALL_DOCDIR} COMPONENT exporter)
# Linked statically, so its notice must travel with the program.
install(FILES ${WAVEMETER_CACHE}/civetweb-1.16/LICENSE.md RENAME copyright.civetweb DESTINATION ${CMAKE_INSTALL_DOCDIR}
        COMPONENT exporter)
install(FILES ../emulator/SCENARIOS.md DESTINATION ${CMAKE_INSTALL_DOCDIR}-emulator COMPONENT emulator)
install(FILES ../LICENSE RENAME copyright DESTINATION ${CMAKE_INSTALL_DOCDIR}-emulator COMPONENT emulator)

# Only the .deb has these: an install into a prefix must write nothing outside it.
install(FILES debian/default RENAME wavemeter DESTINATION /etc/default COMPONENT settings EXCLUDE_FROM_ALL)
install(FILES debian/config.yaml DESTINATION /etc/wavemeter COMPONENT settings EXCLUDE_FROM_ALL)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "wavemeter contributors")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Prometheus exporter for AMD GPUs")
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ
    WORLD_EXECUTE)
set(CPACK_COMPONENTS_ALL exporter settings emulator)
set(CPACK_COMPONENT_EXPORTER_GROUP main)
set(CPACK_COMPONENT_SETTINGS_GROUP main)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION admin)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)

# ROCr is opened at run time, from Debian's package or AMD's. Sensors work without it.
set(rocr "libhsa-runtime64-1 | hsa-rocr")
set(CPACK_DEBIAN_MAIN_PACKAGE_NAME wavemeter)
set(CPACK_DEBIAN_MAIN_DESCRIPTION "Serves hardware counters, sensors and energy for each GPU, job and container.")
set(CPACK_DEBIAN_MAIN_PACKAGE_DEPENDS passwd)
set(CPACK_DEBIAN_MAIN_PACKAGE_RECOMMENDS ${rocr})
set(CPACK_DEBIAN_MAIN_PACKAGE_CONTROL_EXTRA conffiles postinst prerm postrm)
list(TRANSFORM CPACK_DEBIAN_MAIN_PACKAGE_CONTROL_EXTRA PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/debian/)
set(CPACK_DEBIAN_MAIN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_DEBIAN_EMULATOR_PACKAGE_NAME wavemeter-emulator)
set(CPACK_DEBIAN_EMULATOR_DESCRIPTION "An emulated GPU node, for trying wavemeter on a machine that has no AMD GPU.")
set(CPACK_DEBIAN_EMULATOR_PACKAGE_DEPENDS ${rocr})
set(CPACK_DEBIAN_EMULATOR_PACKAGE_RECOMMENDS wavemeter)
include(CPack)
