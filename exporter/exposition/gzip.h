#pragma once

#include <memory>
#include <string>
#include <string_view>

struct libdeflate_compressor;

namespace wavemeter::exposition {

// Compresses at the fastest level: a higher one costs three times the CPU and saves a sixth. For one thread at a time.
class Gzip {
 public:
  Gzip();
  std::string compress(std::string_view plain);

 private:
  std::unique_ptr<libdeflate_compressor, void (*)(libdeflate_compressor*)> compressor_;
};

}  // namespace wavemeter::exposition
