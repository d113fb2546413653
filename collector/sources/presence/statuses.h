#pragma once

#include "base/result.h"
#include "collector/model/status.h"

// What the sources of activity say about themselves.
namespace wavemeter::activity {

SourceStatus process_list_status(const Result<>& listing, bool shows_host_pids, uint64_t unverified);
SourceStatus stalled_status();

SourceStatus ebpf_status(bool enabled, const Result<>& probes, uint64_t refused_processes);

SourceStatus jobs_status(bool paused, const Result<>& probes);

}  // namespace wavemeter::activity
