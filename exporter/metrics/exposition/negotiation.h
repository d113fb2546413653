#pragma once

#include <string_view>

#include "exporter/metrics/exposition/family.h"

namespace wavemeter::exposition {

// OpenMetrics where the Accept header names it and likes it at least as much as text; otherwise text.
Format choose_format(std::string_view accept);

// Whether the Accept-Encoding header allows gzip and does not prefer the identity.
bool wants_gzip(std::string_view accept_encoding);

std::string_view content_type_of(Format format);

}  // namespace wavemeter::exposition
