#pragma once

#include <cstdint>
#include <optional>

#include "base/fd.h"

namespace wavemeter::sensors {

// The driver has no file that counts resets. Its render node counts those that lost VRAM; the others show as a
// stretch of refused reads. A context would tell of all, but freeing one sets the performance level back to what it
// was when the context was made.
class ResetCounter {
 public:
  explicit ResetCounter(std::optional<uint32_t> render_minor) : render_minor_(render_minor) {}

  // Wakes the GPU. The render node is closed again at once, since an open one pins the driver.
  void query_driver();
  void stop_asking() { answering_ = false; }

  // A stretch of refused reads has ended. Call query_driver() first, or the reset may be counted twice.
  void note_recovery();
  void note_refusal();
  bool in_reset() const { return in_reset_; }

  // Empty while there is no way to tell.
  std::optional<uint64_t> total() const;

 private:
  std::optional<uint32_t> render_minor_;
  bool answering_ = false;
  std::optional<uint32_t> vram_losses_;
  uint64_t total_ = 0;
  uint64_t total_before_reset_ = 0;
  uint32_t seen_but_not_queried_ = 0;
  bool in_reset_ = false;
};

}  // namespace wavemeter::sensors
