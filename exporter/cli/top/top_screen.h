#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "exporter/status/view.h"

namespace wavemeter::cli {

struct TopStyle {
  std::string event;   // of the heat map and the shares
  std::string origin;  // where the views come from, for the heading
  size_t columns = 80;
  bool colour = false;
};

// What happened between two views, as lines no wider than `columns` or 80, whichever is more.
std::vector<std::string> draw_top(const status::NodeView& before, const status::NodeView& now, const TopStyle& style);

}  // namespace wavemeter::cli
