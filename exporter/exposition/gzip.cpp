#include "exporter/exposition/gzip.h"

#include <libdeflate.h>

#include <new>

namespace wavemeter::exposition {

Gzip::Gzip() : compressor_(libdeflate_alloc_compressor(1), libdeflate_free_compressor) {
  if (!compressor_) throw std::bad_alloc();
}

std::string Gzip::compress(std::string_view plain) {
  // Scrapes shrink about tenfold, so room for the worst case is made only when it is needed.
  std::string packed(plain.size() / 6, '\0');
  const auto pack = [&] {
    return libdeflate_gzip_compress(compressor_.get(), plain.data(), plain.size(), packed.data(), packed.size());
  };
  size_t size = pack();
  if (size == 0) {
    packed.resize(libdeflate_gzip_compress_bound(compressor_.get(), plain.size()));
    size = pack();
  }
  packed.resize(size);
  return packed;
}

}  // namespace wavemeter::exposition
