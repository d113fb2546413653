# Gives the fuzzer ${name} the code that it tests. Where that is a small part of its folder's ${library}, only the
# files listed here are compiled with instrumentation, which spares gRPC, protobuf and the BPF programs.
set(accept_fuzz_sources negotiation.cpp)
set(cgroup_fuzz_sources cgroup.cpp container_logs.cpp)
set(fdinfo_fuzz_sources fdinfo.cpp)
set(gpu_metrics_fuzz_sources firmware_samples.cpp gpu_metrics.cpp gpu_metrics_layouts.cpp throttling.cpp)
set(recording_fuzz_sources catalogue.cpp demangle.cpp energy_split.cpp event_split.cpp json_output.cpp profile.cpp
    profiler.cpp tables.cpp ../common/text_layout.cpp)
set(recording_fuzz_libraries wavemeter::cli_recording wavemeter::estimators nlohmann_json::nlohmann_json)
set(ring_fuzz_sources kernel_facts.cpp packet.cpp ring_reader.cpp symbols.cpp tenant_memory.cpp)
set(ring_fuzz_libraries PkgConfig::LIBELF)

if(WAVEMETER_FUZZ AND DEFINED ${name}_sources)
  target_sources(${name} PRIVATE ${${name}_sources})
  target_link_libraries(${name} PRIVATE wavemeter::base ${${name}_libraries})
else()
  target_link_libraries(${name} PRIVATE ${library})
endif()
