#include "collector/accounting/estimators/division.h"

#include <algorithm>
#include <functional>

namespace wavemeter::accounting {
namespace {

constexpr unsigned kFractionBits = 32;
constexpr uint64_t kWhole = uint64_t{1} << kFractionBits;

// Where rounding cuts moves from cell to cell. A fixed cut would give every rare event to the same party.
uint32_t next_dither(uint32_t dither) { return (dither * 1664525U) + 1013904223U; }

template <typename Claims, typename Term>
double sum_over(const Claims& claims, const Term& term) {
  double sum = 0;
  for (const auto& claim : claims) sum += term(claim);
  return sum;
}

}  // namespace

void Division::reserve(size_t parties, size_t row_size) {
  shares_.resize(std::max(shares_.size(), parties * row_size));
  claims_.reserve(parties);
}

void Division::divide(const Timeline& timeline, std::span<const Column> columns, std::span<const uint64_t> row,
                      const Weights* weights) {
  parties_ = timeline.parties();
  row_size_ = row.size();
  reserve(parties_.size(), row_size_);
  claims_.clear();
  for (size_t index = 0; index < parties_.size(); ++index) {
    if (parties_[index].contends()) claims_.push_back({.party = &parties_[index], .index = index});
  }

  if (claims_.size() > 1) {
    for (size_t index = 0; index < columns.size(); ++index) {
      const Column& column = columns[index];
      const auto count = static_cast<double>(column.total_of(row));
      if (weights == nullptr || !weigh_by_packets(*weights, index, column.slot, count)) weigh(column.slot, count);
      apportion(column, row);
    }
  } else if (claims_.size() == 1) {
    const Claim& only = claims_.front();
    std::ranges::copy(row, shares_.data() + (only.index * row_size_));
    if (!timeline.shows_rates()) return;
    for (const Column& column : columns)
      only.party->history->rates[column.slot].add(column.total_of(row), only.party->likely);
  }
}

std::span<const uint64_t> Division::share_of(size_t party) const {
  if (!parties_[party].contends()) return {};
  return std::span(shares_).subspan(party * row_size_, row_size_);
}

bool Division::weigh_by_packets(const Weights& weights, size_t column, size_t slot, double count) {
  for (Claim& claim : claims_) claim.weight = weights.of(claim.index, column).part;
  const double total = sum_over(claims_, std::mem_fn(&Claim::weight));
  if (weights.known[column] == 0 || total <= 0) return false;
  for (const Claim& claim : claims_) {
    const Party& party = *claim.party;
    if (party.certain > Duration::zero() && party.certain == party.seen) {
      party.history->rates[slot].add(static_cast<uint64_t>(count * claim.weight / total), party.seen);
    }
  }
  return true;
}

void Division::weigh(size_t slot, double count) {
  bool all_known = true;
  for (Claim& claim : claims_) {
    claim.rate = claim.party->history->rates[slot].per_second();
    all_known &= claim.rate.has_value() || claim.party->likely == Duration::zero();
  }
  if (all_known && weigh_by_rates(count)) return;
  weigh_by_presence();
  if (!all_known) hold_to_known_rates(count);
}

// Each party is first given what it makes in the time that it certainly ran. What is left of the count shows how much
// of the uncertain time (span edges, hidden tails, late reads) was really used.
bool Division::weigh_by_rates(double count) {
  const auto least = [](const Claim& claim) { return claim.rate.value_or(0) * to_seconds(claim.party->certain); };
  const auto most = [](const Claim& claim) { return claim.rate.value_or(0) * to_seconds(claim.party->possible); };
  const double floor = sum_over(claims_, least);
  const double slack = sum_over(claims_, most) - floor;
  const double used = slack > 0 ? std::clamp((count - floor) / slack, 0.0, 1.0) : 0.0;
  for (Claim& claim : claims_) claim.weight = least(claim) + (used * (most(claim) - least(claim)));
  return sum_over(claims_, std::mem_fn(&Claim::weight)) > 0;
}

void Division::weigh_by_presence() {
  const bool by_occupancy =
      std::ranges::all_of(claims_, [](const Claim& claim) { return claim.party->occupancy.has_value(); });
  for (Claim& claim : claims_) {
    // Occupancy is read at one instant, and may miss a party that did run.
    const double units = by_occupancy ? std::max(*claim.party->occupancy, 1U) : 1;
    claim.weight = to_seconds(claim.party->likely) * units;
  }
}

// A known rate holds for the time that its party ran alone, and company makes nobody faster. The rest belongs to those
// whose rate is not known.
void Division::hold_to_known_rates(double count) {
  const double scale = count / sum_over(claims_, std::mem_fn(&Claim::weight));
  const double unknown = sum_over(claims_, [](const Claim& claim) { return claim.rate ? 0 : claim.weight; });
  double known = 0;
  for (Claim& claim : claims_) {
    if (!claim.rate) continue;
    claim.weight = std::clamp(claim.weight * scale, *claim.rate * to_seconds(claim.party->alone),
                              *claim.rate * to_seconds(claim.party->possible));
    known += claim.weight;
  }
  for (Claim& claim : claims_) {
    if (!claim.rate) claim.weight *= std::max(count - known, 0.0) / unknown;
  }
}

// Rounds the running sum rather than each share, so that no unit is lost or made.
void Division::apportion(const Column& column, std::span<const uint64_t> row) {
  const double total = sum_over(claims_, std::mem_fn(&Claim::weight));
  double sum = 0;
  for (Claim& claim : claims_) {
    sum += claim.weight;
    claim.bound = sum < total ? static_cast<uint64_t>(sum / total * static_cast<double>(kWhole)) : kWhole;
  }
  // Claim by claim, since going cell by cell would jump between rows and miss the cache. Each meets the same dithers.
  const uint32_t first_dither = dither_;
  uint64_t lower_bound = 0;
  for (const Claim& claim : claims_) {
    uint64_t* const share = shares_.data() + (claim.index * row_size_);
    uint32_t dither = first_dither;
    for (size_t cell = column.offset; cell < column.offset + column.size; ++cell) {
      dither = next_dither(dither);
      const auto up_to = [&](uint64_t bound) {
        return static_cast<uint64_t>(((__uint128_t{row[cell]} * bound) + dither) >> kFractionBits);
      };
      share[cell] = up_to(claim.bound) - up_to(lower_bound);
    }
    lower_bound = claim.bound;
    dither_ = dither;
  }
}

}  // namespace wavemeter::accounting
