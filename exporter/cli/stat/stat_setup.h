#pragma once

#include "exporter/cli/common/meter.h"
#include "exporter/cli/stat/stat.h"

// Decides who counts for stat, the daemon or a collector of its own, and gets that one going.
namespace wavemeter::cli {

struct StatRequest {
  std::vector<EventSpec> specs;
  std::optional<pm4::Dimension> per;
  std::shared_ptr<const Family> family;
  figures::Choice choice;  // from -M
  bool shows_figures = false;
  bool shows_their_events = false;

  bool needs_energy() const { return shows_figures && (choice.empty() || figures::needs_energy(choice)); }
};

Result<StatRequest> parse_request(const StatOptions& options, const config::Settings& settings,
                                  std::shared_ptr<const Family> family);

struct StatSetup {
  std::vector<StatCounter> counters;
  std::string query;
  status::NodeView start;
};

Result<StatSetup> set_up(Meter& meter, const StatRequest& request, const config::Settings& settings, Signals& signals);

// For -v and -vv.
std::string describe_setup(const Meter& meter, const StatSetup& setup, const config::Settings& settings, int verbosity);

}  // namespace wavemeter::cli
