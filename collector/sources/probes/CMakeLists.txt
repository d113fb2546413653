pkg_check_modules(LIBBPF REQUIRED IMPORTED_TARGET GLOBAL libbpf>=1.1)
find_program(BPF_CLANG NAMES clang-22 clang REQUIRED)
find_program(BPFTOOL bpftool PATHS /usr/sbin REQUIRED)

# bpf/NAME.bpf.c becomes NAME.skel.h, which embeds the object. Linking it through bpftool drops the DWARF.
file(GLOB probes CONFIGURE_DEPENDS bpf/*.bpf.c)
file(GLOB probe_headers CONFIGURE_DEPENDS bpf/*.h)
list(TRANSFORM LIBBPF_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE libbpf_includes)
foreach(probe IN LISTS probes)
  cmake_path(GET probe STEM name)
  add_custom_command(
    OUTPUT ${name}.skel.h
    COMMAND ${BPF_CLANG} -target bpf -mcpu=v2 -std=gnu17 -O2 -g -Wall -Werror -ffile-prefix-map=${PROJECT_SOURCE_DIR}=.
            -I${PROJECT_SOURCE_DIR} ${libbpf_includes} -idirafter /usr/include/${CMAKE_LIBRARY_ARCHITECTURE}
            -c ${probe} -o ${name}.dwarf.o
    COMMAND ${BPFTOOL} gen object ${name}.bpf.o ${name}.dwarf.o
    COMMAND ${BPFTOOL} gen skeleton ${name}.bpf.o name wm_${name} > ${name}.skel.h
    DEPENDS ${probe} ${probe_headers}
    VERBATIM)
  list(APPEND skeletons ${CMAKE_CURRENT_BINARY_DIR}/${name}.skel.h)
endforeach()

wavemeter_library(probes SOURCES ${skeletons} PUBLIC wavemeter::model PRIVATE PkgConfig::LIBBPF)
target_include_directories(wavemeter_probes SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
