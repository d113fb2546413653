#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string_view>

namespace wavemeter::exposition {

// Takes a stream piece by piece. A piece is never empty, and lasts only for the call.
using Sink = std::function<void(std::string_view piece)>;

// Gathers a stream in one buffer, and passes it on whenever that is full.
class Pieces {
 public:
  Pieces(size_t usual_bytes, Sink sink) : usual_bytes_(usual_bytes), sink_(std::move(sink)) {}

  // Where the stream goes on. A piece grows beyond its usual size only to have that much room.
  std::span<char> make_room(size_t least_bytes) {
    if (static_cast<size_t>(limit_ - end_) < least_bytes) start_piece(least_bytes);
    return {end_, limit_};
  }
  void fill_to(char* end) { end_ = end; }
  void flush();

 private:
  void start_piece(size_t least_bytes);

  size_t usual_bytes_;
  Sink sink_;
  std::unique_ptr<char[]> buffer_;
  char* begin_ = nullptr;
  char* end_ = nullptr;
  char* limit_ = nullptr;
};

}  // namespace wavemeter::exposition
