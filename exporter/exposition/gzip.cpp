#include "exporter/exposition/gzip.h"

#include <isa-l/igzip_lib.h>

#include <array>
#include <cstddef>
#include <stdexcept>

namespace wavemeter::exposition {

struct Gzip::State {
  isal_zstream stream;
  alignas(std::max_align_t) std::array<uint8_t, ISAL_DEF_LVL1_SMALL> tables;
  std::array<uint8_t, size_t{64} * 1024> packed;
};

Gzip::Gzip(Sink sink) : state_(std::make_unique_for_overwrite<State>()), sink_(std::move(sink)) {
  isal_zstream& stream = state_->stream;
  isal_deflate_init(&stream);
  stream.level = 1;
  stream.level_buf = state_->tables.data();
  stream.level_buf_size = state_->tables.size();
  stream.gzip_flag = IGZIP_GZIP;
  stream.next_out = state_->packed.data();
  stream.avail_out = state_->packed.size();
}

Gzip::~Gzip() = default;

void Gzip::write(std::string_view plain) {
  isal_zstream& stream = state_->stream;
  stream.next_in = reinterpret_cast<uint8_t*>(const_cast<char*>(plain.data()));  // it only reads
  stream.avail_in = static_cast<uint32_t>(plain.size());
  while (stream.avail_in > 0) deflate();
}

void Gzip::finish() {
  state_->stream.end_of_stream = 1;
  while (state_->stream.internal_state.state != ZSTATE_END) deflate();
  flush();
}

void Gzip::deflate() {
  if (isal_deflate(&state_->stream) != COMP_OK) throw std::runtime_error("ISA-L refuses the stream's settings");
  if (state_->stream.avail_out == 0) flush();
}

void Gzip::flush() {
  auto& [stream, tables, packed] = *state_;
  const size_t size = packed.size() - stream.avail_out;
  if (size > 0) sink_({reinterpret_cast<const char*>(packed.data()), size});
  stream.next_out = packed.data();
  stream.avail_out = packed.size();
}

}  // namespace wavemeter::exposition
