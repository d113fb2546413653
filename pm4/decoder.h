#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "pm4/chip_names.h"
#include "pm4/dump.h"
#include "pm4/packets.h"

namespace wavemeter::pm4 {

// Lists, counts and checks the packets of any PM4 stream. It goes on after a fault.
class Decoder {
 public:
  static constexpr size_t kMaxFaultsKept = 20;

  // `target` may be null. `print` is given the listing, line by line.
  Decoder(const Target* target, std::function<void(std::string_view line)> print)
      : target_(target), print_(std::move(print)) {}

  void decode(const Section& section);

  // A table of counts by packet, the most frequent first.
  std::string summary() const;

  size_t dwords() const { return dwords_; }
  size_t fault_count() const { return fault_count_; }

  // The first ones, each with its offset.
  const std::vector<std::string>& faults() const { return faults_; }

 private:
  struct Tally {
    size_t packets = 0;
    size_t dwords = 0;
    size_t predicated = 0;
  };

  void decode_packet(const Section& section, const Packet& packet, const ChipNames& names);
  size_t skip_stray_dwords(const Section& section, size_t offset);
  void list(const Section& section, size_t offset, std::string_view name, const std::vector<std::string>& lines) const;
  void add_fault(const Section& section, size_t offset, std::string_view message);

  const Target* target_;
  std::function<void(std::string_view)> print_;
  std::map<std::string, Tally> tallies_;
  size_t dwords_ = 0;
  size_t fault_count_ = 0;
  std::vector<std::string> faults_;
};

}  // namespace wavemeter::pm4
