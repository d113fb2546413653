# The emulator stands in for hardware, so sanitizers watch the product and not it. Its library must also load into
# programs built with any of them.
add_compile_options(-fno-sanitize=all)
add_link_options(-fno-sanitize=all)
include_directories(SYSTEM compat ${LIBDRM_AMDGPU_INCLUDE_DIRS})
set(WAVEMETER_EMU_LIBRARY_DIR lib/wavemeter)
wavemeter_add_subdirectories()
