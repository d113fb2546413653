#include "exporter/metrics/exposition/pieces.h"

#include <algorithm>
#include <utility>

namespace wavemeter::exposition {

void Pieces::flush() {
  if (end_ != begin_) sink_({begin_, std::exchange(end_, begin_)});
}

void Pieces::start_piece(size_t least_bytes) {
  flush();
  if (static_cast<size_t>(limit_ - begin_) >= least_bytes) return;
  const size_t bytes = std::max(least_bytes, usual_bytes_);
  buffer_ = std::make_unique_for_overwrite<char[]>(bytes);
  begin_ = end_ = buffer_.get();
  limit_ = begin_ + bytes;
}

}  // namespace wavemeter::exposition
