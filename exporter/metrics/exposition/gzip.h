#pragma once

#include <memory>
#include <string_view>

#include "exporter/metrics/exposition/pieces.h"

namespace wavemeter::exposition {

// Compresses one stream. ISA-L makes a scrape as small as libdeflate's fastest level does, in a third of the time.
class Gzip {
 public:
  explicit Gzip(Sink sink);
  ~Gzip();

  void write(std::string_view plain);
  void finish();

 private:
  void deflate();

  struct State;
  std::unique_ptr<State> state_;
  Pieces packed_;
};

}  // namespace wavemeter::exposition
