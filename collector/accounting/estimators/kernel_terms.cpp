#include "collector/accounting/estimators/kernel_terms.h"

#include <algorithm>

namespace wavemeter::accounting {
namespace {

using namespace std::chrono_literals;

// An unused term gives way to one that is needed, and after longer goes anyway.
constexpr Duration kGivesWayAfter = 5s;
constexpr Duration kGoesAfter = 5min;

}  // namespace

size_t KernelTerms::find(ProcessKey owner, uint64_t kernel) const {
  for (size_t term = 1; term < terms_.size(); ++term) {
    if (terms_[term].kernel == kernel && terms_[term].owner == owner) return term;
  }
  return kCommon;
}

size_t KernelTerms::count(ProcessKey owner) const {
  return static_cast<size_t>(std::ranges::count(std::span(terms_).subspan(1), owner, &Term::owner));
}

size_t KernelTerms::term_of(ProcessKey owner, uint64_t kernel) const {
  const size_t own = find(owner, kernel);
  return own != kCommon ? own : find(owner, kOtherKernels);
}

void KernelTerms::merge(size_t term) {
  const size_t others = find(terms_[term].owner, kOtherKernels);
  mergers_.push_back({term, others != term ? others : kCommon, terms_.size() - 1});
  terms_[term] = terms_.back();
  terms_.pop_back();
}

bool KernelTerms::make_room(size_t quota, TimePoint now) {
  if (terms_.size() < kMaxKernelTerms) return true;
  const auto can_go = [&](const Term& term) {
    return now - term.last_used > kGivesWayAfter || (term.kernel != kOtherKernels && count(term.owner) > quota);
  };
  size_t oldest = kCommon;
  for (size_t term = 1; term < terms_.size(); ++term) {
    if (can_go(terms_[term]) && (oldest == kCommon || terms_[term].last_used < terms_[oldest].last_used)) oldest = term;
  }
  if (oldest == kCommon) return false;
  // Its owner goes on launching it, among its other kernels.
  if (now - terms_[oldest].last_used <= kGivesWayAfter && find(terms_[oldest].owner, kOtherKernels) == kCommon) {
    terms_[oldest].kernel = kOtherKernels;
    return make_room(quota, now);
  }
  merge(oldest);
  return true;
}

bool KernelTerms::admit(std::span<const ProcessUse> uses, std::span<const Launch> launches, TimePoint now) {
  mergers_.clear();
  newcomers_.clear();
  size_t owners = 0;
  for (size_t at = 0; at < launches.size(); ++at) {
    const auto& [use, launched] = launches[at];
    owners += at == 0 || launches[at - 1].use != use ? 1 : 0;
    const size_t term = find(uses[use].process, launched.kernel);
    if (term != kCommon) terms_[term].last_used = now;
    if (term == kCommon && !uses[use].stranger) newcomers_.push_back(launches[at]);
  }
  const size_t quota = std::max<size_t>((kMaxKernelTerms - 1) / std::max<size_t>(owners, 1), 1);
  retire_unused(quota, now);
  bool added = false;
  std::ranges::sort(newcomers_, std::greater{}, [](const Launch& launch) { return launch.waves.waves; });
  for (const auto& [use, launched] : newcomers_) added |= add(uses[use].process, launched.kernel, quota, now);
  return added || !mergers_.empty();
}

void KernelTerms::retire_unused(size_t quota, TimePoint now) {
  for (size_t term = terms_.size() - 1; term > kCommon; --term) {
    const Duration unused = now - terms_[term].last_used;
    const bool is_in_the_way = unused > kGivesWayAfter && terms_[term].kernel != kOtherKernels &&
                               count(terms_[term].owner) + 1 >= quota && !newcomers_.empty();
    if (unused > kGoesAfter || is_in_the_way) merge(term);
  }
}

// The last of an owner's quota is kept for its other kernels.
bool KernelTerms::add(ProcessKey owner, uint64_t kernel, size_t quota, TimePoint now) {
  if (find(owner, kernel) != kCommon) return false;
  const size_t others = find(owner, kOtherKernels);
  const bool is_apart = count(owner) + (others == kCommon ? 1 : 0) < quota;
  if (!is_apart && others != kCommon) {
    terms_[others].last_used = now;
    return false;
  }
  if (!make_room(quota, now)) return false;
  terms_.push_back({owner, is_apart ? kernel : kOtherKernels, now});
  return true;
}

}  // namespace wavemeter::accounting
