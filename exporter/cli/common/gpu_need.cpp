#include "exporter/cli/common/gpu_need.h"

namespace wavemeter::cli {
namespace {

constexpr Duration kTimeToSettle = std::chrono::seconds(5);
constexpr size_t kMostStrangers = 4096;

}  // namespace

void GpuNeed::note(const std::string& gpu, ProcessKey process, TimePoint now) {
  if (!family_ || !gpus_.contains(gpu) || used_.contains(gpu)) return;
  if (!strangers_.contains(process) && family_->has(process.pid)) {
    used_.insert(gpu);
    if (!first_seen_) first_seen_ = now;
    return;
  }
  if (strangers_.size() > kMostStrangers) strangers_.clear();
  strangers_.insert(process);
  occupied_.insert(gpu);
}

std::set<std::string> GpuNeed::wanted(TimePoint now) const {
  std::set<std::string> wanted = certain();
  if (has_chosen_ || (first_seen_ && now - *first_seen_ > kTimeToSettle)) return wanted;
  for (const std::string& gpu : gpus_) {
    if (gpus_.size() == 1 || !occupied_.contains(gpu)) wanted.insert(gpu);
  }
  return wanted;
}

}  // namespace wavemeter::cli
