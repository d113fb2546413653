wavemeter_add_subdirectories()

find_package(CLI11 REQUIRED)
wavemeter_program(wavemeter wavemeter::daemon wavemeter::cli CLI11::CLI11)
add_dependencies(wavemeter wavemeter-sampler wavemeter-selftest)
target_compile_definitions(wavemeter PRIVATE WAVEMETER_VERSION="${PROJECT_VERSION}")
# It runs once and is mostly templates: optimising it triples its build time.
target_compile_options(wavemeter PRIVATE -O0 -U_FORTIFY_SOURCE)
