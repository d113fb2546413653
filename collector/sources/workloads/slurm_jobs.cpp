#include "collector/sources/workloads/slurm_jobs.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <utility>

#include "base/files.h"
#include "collector/sources/workloads/reservation.h"

namespace wavemeter::workloads {
namespace {

constexpr size_t kLongestFile = 16384;
constexpr uint32_t kFirstRenderMinor = 128;
constexpr Duration kPeriodWithoutSlurm = std::chrono::milliseconds(450);

struct Job {
  JobOwner owner;
  std::string gpus;
};

Result<> check_writers(const std::string& path) {
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0) return fail_errno(path, errno);
  if ((status.st_uid == 0 || status.st_uid == ::geteuid()) && (status.st_mode & (S_IWGRP | S_IWOTH)) == 0) return {};
  return Failure(Error{fmt::format("{}: others than root may write there", path), EPERM});
}

// KEY=VALUE fields that end in a zero byte, which no variable can hold.
Result<Job> read_job(const std::string& directory, const std::string& id) {
  const std::string path = fmt::format("{}/{}", directory, id);
  const auto text = check_writers(path).and_then([&] { return read_file(path, kLongestFile); });
  if (!text) return Failure(text.error());
  Job job;
  for (const std::string_view field : split(*text, '\0')) {
    for (const auto& [key, value] : {std::pair<std::string_view, std::string*>{"user=", &job.owner.user},
                                     {"account=", &job.owner.account},
                                     {"partition=", &job.owner.partition},
                                     {"gpus=", &job.gpus}}) {
      if (field.starts_with(key)) *value = valid_utf8(field.substr(key.size()));
    }
  }
  return job;
}

// Slurm numbers GPUs in the order of their device files. Older versions give a file's own number.
std::vector<DeviceId> devices_of(const Job& job, const std::vector<Device>& devices, std::set<std::string>& unknown) {
  std::set<uint32_t> minors;
  for (const Device& device : devices) {
    if (device.render_minor) minors.insert(*device.render_minor);
  }
  Reservation reservation;
  for (const std::string_view word : split(job.gpus, ',')) {
    const auto number = parse_integer<uint32_t>(word);
    if (number && *number < minors.size()) {
      reservation.render_minors.push_back(*std::next(minors.begin(), *number));
    } else if (number >= kFirstRenderMinor) {
      reservation.render_minors.push_back(*number);
    } else {
      unknown.emplace(word);
    }
  }
  return reservation.devices_among(devices, unknown);
}

SourceStatus refusal(const Error& error) {
  return {.collector = "slurm",
          .reason = error.code == EPERM ? "untrusted" : "unreadable",
          .detail = error.message + "; jobs lack their owner and their allocation",
          .remedy = "Let the prolog make the folder of --path.slurm-jobs, and let nobody but root write in it."};
}

}  // namespace

bool SlurmJobs::has_changed() {
  if (Clock::now() < next_look_) return false;
  struct stat status{};
  const std::time_t changed = ::stat(directory_.c_str(), &status) == 0 ? status.st_ctime : 0;
  if (changed == 0) next_look_ = Clock::now() + kPeriodWithoutSlurm;
  if (settled_at_ == changed) return false;
  settled_at_ = std::time(nullptr) != changed ? std::optional(changed) : std::nullopt;
  return true;
}

SlurmJobs::Listing SlurmJobs::list(const std::vector<Device>& devices) const {
  const auto names = check_writers(directory_).and_then([&] { return list_directory(directory_); });
  if (!names) return names.error().code == ENOENT ? Listing{} : Listing{.status = refusal(names.error())};
  Listing listing{.status = working("slurm")};
  std::set<std::string> unknown;
  for (const std::string& name : *names) {
    if (!parse_integer<uint32_t>(name)) continue;
    if (const auto job = read_job(directory_, name)) {
      listing.allocations.list.push_back(
          {{.labels = {.kind = WorkloadKind::kSlurm, .job_id = name}, .owner = job->owner},
           devices_of(*job, devices, unknown)});
    } else if (job.error().code != ENOENT) {
      listing.status = refusal(job.error());
    }
  }
  report_unknown_devices(unknown, *listing.status);
  return listing;
}

JobOwner owner_of_job(const std::string& directory, const std::string& job_id) {
  return check_writers(directory).and_then([&] { return read_job(directory, job_id); }).value_or(Job{}).owner;
}

}  // namespace wavemeter::workloads
