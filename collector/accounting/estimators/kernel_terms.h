#pragma once

#include <array>
#include <span>
#include <vector>

#include "collector/model/activity.h"

namespace wavemeter::accounting {

inline constexpr size_t kMaxKernelTerms = 32;
using KernelVector = std::array<double, kMaxKernelTerms>;

// Which kernels have a cost of their own on one device. Where there is no room, the lesser kernels of a process share
// one, and past that whole processes share the first.
class KernelTerms {
 public:
  static constexpr size_t kCommon = 0;

  // Term `from` has become part of `into`, and then term `last` has taken its place.
  struct Merger {
    size_t from;
    size_t into;
    size_t last;
  };

  KernelTerms() : terms_(1) { terms_.reserve(kMaxKernelTerms); }

  // Makes room for a window's launches, which are grouped by use. Returns whether the terms have changed.
  bool admit(std::span<const ProcessUse> uses, std::span<const Launch> launches, TimePoint now);
  // Those that admit() made, in order.
  std::span<const Merger> mergers() const { return mergers_; }

  size_t term_of(ProcessKey owner, uint64_t kernel) const;
  size_t size() const { return terms_.size(); }
  bool have_one_owner(size_t first, size_t second) const { return terms_[first].owner == terms_[second].owner; }

 private:
  struct Term {
    ProcessKey owner;
    uint64_t kernel = kOtherKernels;
    TimePoint last_used;
  };

  size_t find(ProcessKey owner, uint64_t kernel) const;
  size_t count(ProcessKey owner) const;
  void merge(size_t term);
  bool make_room(size_t quota, TimePoint now);
  void retire_unused(size_t quota, TimePoint now);
  bool add(ProcessKey owner, uint64_t kernel, size_t quota, TimePoint now);

  std::vector<Term> terms_;
  std::vector<Merger> mergers_;
  std::vector<Launch> newcomers_;
};

}  // namespace wavemeter::accounting
