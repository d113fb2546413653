#include "collector/accounting/estimators/wave_ledger.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

namespace wavemeter::accounting {
namespace {

// The driver launches a few waves of its own, and a wave that is preempted may count twice.
constexpr double kTolerance = 0.05;
constexpr double kFewWaves = 64;
// Of what stays outside a claim's range, so much is written off in each window. It adds up if someone lies.
constexpr double kLeak = 0.1;
constexpr double kMostDriftAtOnce = 0.04;  // so that one bad window does not condemn the next
// A kernel that runs on keeps to its pace, about this closely.
constexpr double kPaceSpread = 0.1;
// Work must begin or end in about five windows running to count as short turns. One stall does not.
constexpr double kUnrestGain = 0.2;
constexpr double kRestless = 0.6;
constexpr double kWidestShift = 1024;
constexpr int kHalvings = 40;
constexpr double kUnlimited = 1e30;

double positive(double value) { return std::max(value, 0.0); }

double sum_of(const auto& items, const auto& term) {
  double sum = 0;
  for (const auto& item : items) sum += std::invoke(term, item);
  return sum;
}

}  // namespace

void WaveLedger::Book::add(const KernelWaves& waves) {
  auto entry = std::ranges::find(balance, waves.kernel, &KernelWaves::kernel);
  if (entry == balance.end() && balance.size() >= kMaxKernelsApart && waves.kernel != kOtherKernels) {
    return add({kOtherKernels, waves.waves});
  }
  (entry != balance.end() ? *entry : balance.emplace_back(waves.kernel)).waves += waves.waves;
}

double WaveLedger::Book::sum() const { return sum_of(balance, &KernelWaves::waves); }

double WaveLedger::Claim::at(double shift) const {
  return std::clamp(guess + shift * (shift < 0 ? give : take), positive(low), positive(high));
}

void WaveLedger::forget() {
  books_.clear();
  shares_.clear();
  launches_.clear();
}

PacketVerdict WaveLedger::settle(const WindowActivity& activity, double waves, double seconds, double counted) {
  const double likely = likely_counted(activity, waves, counted);
  open_claims(activity, seconds, likely);
  allot(waves);
  struck_ = (1 - kLeak) * struck_ + (1 - likely) * sum_of(claims_, &Claim::stated);
  const PacketVerdict verdict = judge(waves, kFewWaves + waves * (kTolerance + 1 - counted) + struck_);
  launches_.clear();
  for (uint32_t use = 0; use < claims_.size(); ++use) book(use, verdict == PacketVerdict::kOk, seconds);
  std::erase_if(books_, [&](const auto& entry) { return entry.second.window != window_; });
  return verdict;
}

// The host sees only the longest that a gap can have been. Taking that for its length would leave waves unexplained
// wherever the host is busy, so it gets the length that brings the books closest to the count.
double WaveLedger::likely_counted(const WindowActivity& activity, double waves, double least) const {
  if (least >= 1) return 1;
  const double stated = sum_of(activity.launches, [](const Launch& launch) { return launch.waves.waves; });
  const double owed = sum_of(books_, [](const auto& entry) { return entry.second.sum(); });
  return stated > 0 ? std::clamp((waves - owed) / stated, least, 1.0) : least;
}

void WaveLedger::open_claims(const WindowActivity& activity, double seconds, double counted) {
  ++window_;
  claims_.clear();
  for (const ProcessUse& use : activity.uses) {
    Book& book = books_[use.process];
    book.window = window_;
    book.unrest += kUnrestGain * ((use.fringe > Duration::zero() ? 1 : 0) - book.unrest);
    claims_.push_back({&book, &use.leeway});
  }
  for (const auto& [use, launched] : activity.launches) {
    claims_[use].stated += launched.waves;
    claims_[use].book->add({launched.kernel, launched.waves * counted});
  }
  shares_.assign(claims_.size(), {});
  for (size_t use = 0; use < claims_.size(); ++use) {
    Claim& claim = claims_[use];
    const auto& [frontier, before_end, after_end, last_before] = *claim.leeway;
    const double balance = claim.book->sum();
    claim.give = frontier.last.waves + std::min(before_end, 2 * after_end);
    claim.take = frontier.next.waves + after_end;
    claim.least = balance - before_end - std::max(frontier.last.waves, last_before);
    claim.low = balance - claim.give;
    claim.guess = balance;
    claim.high = balance + claim.take;
    claim.most = balance + after_end + std::max(frontier.reach, frontier.next.waves);
    const double before = shares_[use].before = claim.book->pace * seconds;
    if (claim.stated == 0 && before > 0) {
      claim.guess = before;
      claim.give = claim.take = kPaceSpread * before;
    }
    // It gets what nobody else can explain.
    if (activity.uses[use].stranger) claim = {.book = claim.book, .leeway = claim.leeway, .most = kUnlimited};
  }
}

// All are shifted alike. Where indices move at completion that comes to about half a dispatch ahead, and where they
// move at launch to half a dispatch behind, so the count itself tells which.
void WaveLedger::allot(double waves) {
  double below = -kWidestShift;
  double above = kWidestShift;
  const auto has_choice = [](const Claim& claim) { return positive(claim.low) < positive(claim.high); };
  // One that is alone in having a choice simply gets the rest.
  const int halvings = std::ranges::count_if(claims_, has_choice) > 1 ? kHalvings : 0;
  for (int round = 0; round < halvings; ++round) {
    const double middle = (below + above) / 2;
    (sum_of(claims_, [middle](const Claim& claim) { return claim.at(middle); }) < waves ? below : above) = middle;
  }
  for (size_t use = 0; use < claims_.size(); ++use) shares_[use].waves = claims_[use].at(above);
  const bool too_many = sum_of(shares_, &Share::waves) > waves;
  move_towards(too_many ? &Claim::low : &Claim::high, waves);
  move_towards(too_many ? &Claim::least : &Claim::most, waves);
  const double given = sum_of(shares_, &Share::waves);
  const double lows = sum_of(claims_, [](const Claim& claim) { return positive(claim.low); });
  const double highs = sum_of(claims_, [](const Claim& claim) { return positive(claim.high); });
  for (size_t use = 0; use < claims_.size(); ++use) {
    const double low = positive(claims_[use].low);
    const double high = positive(claims_[use].high);
    if (given > 0) shares_[use].waves *= waves / given;
    shares_[use].leeway = std::abs(std::min(high, waves - (lows - low)) - std::max(low, waves - (highs - high)));
  }
}

void WaveLedger::move_towards(double Claim::* bound, double waves) {
  const double given = sum_of(shares_, &Share::waves);
  const double room = sum_of(claims_, [bound](const Claim& claim) { return positive(claim.*bound); }) - given;
  if (room == 0) return;
  const double part = std::clamp((waves - given) / room, 0.0, 1.0);
  for (size_t use = 0; use < claims_.size(); ++use) {
    shares_[use].waves += part * (positive(claims_[use].*bound) - shares_[use].waves);
  }
}

// By sums, since one that was given too much is offset by a neighbour that was given too little.
PacketVerdict WaveLedger::judge(double waves, double tolerance) {
  const auto beyond = [&](double Claim::* lower, double Claim::* upper) {
    return positive(waves - sum_of(claims_, upper)) - positive(sum_of(claims_, lower) - waves);
  };
  const bool has_stranger = std::ranges::any_of(claims_, [](const Claim& claim) { return claim.most == kUnlimited; });
  const double impossible = beyond(&Claim::least, &Claim::most);
  const double unlikely = has_stranger ? 0 : beyond(&Claim::low, &Claim::high);
  const double size = std::max(waves, waves - unlikely);
  volume_ = (1 - kLeak) * volume_ + size;
  const double most_at_once = kMostDriftAtOnce * volume_;
  const bool failed = std::abs(impossible) > tolerance;
  // While it fails, balances are set right in each window, and so all that is unlikely is new.
  const bool was_failing = std::abs(drift_) > kFewWaves + kTolerance * volume_;
  drift_ = (1 - kLeak) * drift_ +
           std::clamp(failed || was_failing ? unlikely : kLeak * unlikely, -most_at_once, most_at_once);
  if (!failed && std::abs(drift_) <= kFewWaves + kTolerance * volume_) return PacketVerdict::kOk;
  return (failed ? impossible : drift_) > 0 ? PacketVerdict::kUnexplained : PacketVerdict::kOverstated;
}

void WaveLedger::book(uint32_t use, bool trusted, double seconds) {
  const Claim& claim = claims_[use];
  Share& share = shares_[use];
  Book& book = *claim.book;
  if (book.unrest > kRestless) share.moved = std::abs(share.waves - claim.stated);
  const double outside = share.waves - std::clamp(share.waves, claim.low, claim.high);
  // What a skewed read puts outside is back inside in the next window.
  const double leak = std::exchange(book.outside, outside) * outside > 0 ? kLeak : 0;
  const double written_off = trusted && claim.most < kUnlimited ? leak * outside : outside;
  pay(use, share.waves, /*is_launch=*/true);
  pay(use, -written_off, /*is_launch=*/false);
  std::erase_if(book.balance, [](const KernelWaves& entry) { return std::abs(entry.waves) < 1e-3; });
  book.pace = trusted ? share.waves / seconds : 0;

  const double at_risk = positive(std::min(share.waves - claim.low, share.leeway) + positive(outside));
  share.doubt = std::min(share.waves, positive(at_risk - book.covered) + positive(written_off));
  book.covered = trusted ? book.covered + share.doubt - positive(written_off) : 0;
}

// The last dispatch is the last to be paid, and what is left over is an advance on the next.
void WaveLedger::pay(uint32_t use, double waves, bool is_launch) {
  if (waves == 0) return;
  Book& book = *claims_[use].book;
  const Frontier& frontier = claims_[use].leeway->frontier;
  const auto settle = [&](KernelWaves& entry, double amount) {
    entry.waves -= amount;
    if (is_launch && amount > 0) launches_.push_back({use, {entry.kernel, amount}});
  };
  const double owed = sum_of(book.balance, [](const KernelWaves& entry) { return positive(entry.waves); });
  const double paid = std::clamp(waves, 0.0, owed);
  const auto last = std::ranges::find(book.balance, frontier.last.kernel, &KernelWaves::kernel);
  const double held_back =
      last == book.balance.end() ? 0 : std::min({owed - paid, frontier.last.waves, positive(last->waves)});
  for (auto entry = book.balance.begin(); paid > 0 && entry != book.balance.end(); ++entry) {
    settle(*entry, (positive(entry->waves) - (entry == last ? held_back : 0)) * paid / (owed - held_back));
  }
  if (waves == paid) return;
  KernelWaves advance{frontier.next.waves > 0 ? frontier.next.kernel : frontier.last.kernel};
  settle(advance, waves - paid);
  book.add(advance);
}

}  // namespace wavemeter::accounting
