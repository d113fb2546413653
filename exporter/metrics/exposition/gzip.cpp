#include "exporter/metrics/exposition/gzip.h"

#include <isa-l/igzip_lib.h>

#include <array>
#include <cstddef>
#include <stdexcept>

namespace wavemeter::exposition {

constexpr size_t kPieceBytes = size_t{64} * 1024;

struct Gzip::State {
  isal_zstream stream;
  alignas(std::max_align_t) std::array<uint8_t, ISAL_DEF_LVL1_SMALL> tables;
};

Gzip::Gzip(Sink sink) : state_(std::make_unique_for_overwrite<State>()), packed_(kPieceBytes, std::move(sink)) {
  isal_zstream& stream = state_->stream;
  isal_deflate_init(&stream);
  stream.level = 1;
  stream.level_buf = state_->tables.data();
  stream.level_buf_size = state_->tables.size();
  stream.gzip_flag = IGZIP_GZIP;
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
  packed_.flush();
}

void Gzip::deflate() {
  isal_zstream& stream = state_->stream;
  const std::span<char> room = packed_.make_room(1);
  stream.next_out = reinterpret_cast<uint8_t*>(room.data());
  stream.avail_out = static_cast<uint32_t>(room.size());
  if (isal_deflate(&stream) != COMP_OK) throw std::runtime_error("ISA-L refuses the stream's settings");
  packed_.fill_to(reinterpret_cast<char*>(stream.next_out));
}

}  // namespace wavemeter::exposition
