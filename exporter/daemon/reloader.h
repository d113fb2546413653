#pragma once

#include <string>

#include "collector/node/collector.h"
#include "config/load.h"
#include "exporter/http/server.h"

namespace wavemeter::daemon {

// Puts new settings into force, all of them or none.
class Reloader {
 public:
  Reloader(config::Sources sources, config::Settings settings);

  // Whether the file's path leads somewhere else now, as after a ConfigMap's update. An edit in place does not
  // count, since it may be only half written.
  bool link_was_swapped() const;
  void reload(node::Collector& collector, http::Server& server);

 private:
  Result<config::Settings> load_checked() const;

  config::Sources sources_;
  config::Settings settings_;
  bool began_with_ebpf_;
  std::string real_path_;
};

}  // namespace wavemeter::daemon
