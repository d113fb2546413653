#include "exporter/daemon/reloader.h"

#include <filesystem>

namespace wavemeter::daemon {
namespace {

std::string real_path_of(const std::string& path) {
  std::error_code missing;
  return path.empty() ? path : std::filesystem::canonical(path, missing).string();
}

}  // namespace

Reloader::Reloader(config::Sources sources, config::Settings settings)
    : sources_(std::move(sources)),
      settings_(std::move(settings)),
      began_with_ebpf_(settings_.collector.ebpf),
      real_path_(real_path_of(settings_.config_file)) {}

bool Reloader::link_was_swapped() const {
  const std::string now = real_path_of(settings_.config_file);
  return !now.empty() && now != real_path_;
}

Result<config::Settings> Reloader::load_checked() const {
  auto settings = config::load(sources_);
  if (!settings) return settings;
  if (settings->path != settings_.path) return fail("a change under path needs a restart");
  if (settings->control_group != settings_.control_group) return fail("a change of control.group needs a restart");
  if (settings->collector.ebpf && !began_with_ebpf_) {
    return fail("turning on collector.ebpf needs a restart, since its capabilities were dropped");
  }
  return settings;
}

void Reloader::reload(node::Collector& collector, http::Server& server) {
  real_path_ = real_path_of(settings_.config_file);
  const auto settings = load_checked();
  const Result<> applied = settings.and_then([&](const config::Settings& fresh) { return server.reload(fresh.web); });
  if (applied) {
    settings_ = *settings;
    log::set_level(settings_.log_level);
    collector.reconfigure(settings_);
  }
  collector.record_reload(applied.has_value());
  if (applied) {
    log::info("reloaded the configuration");
  } else {
    log::error("keeping the old configuration: {}", applied.error().message);
  }
}

}  // namespace wavemeter::daemon
