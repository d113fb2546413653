#pragma once

#include <map>
#include <optional>
#include <span>
#include <vector>

#include "collector/model/activity.h"

namespace wavemeter::accounting {

// Matches the waves that one device counts with those that its processes' packets state. Packets do not say when their
// waves ran, so each process has a balance, and what it is given too early or too late evens out in later windows.
class WaveLedger {
 public:
  // One use's part of a window.
  struct Share {
    double waves = 0;
    double leeway = 0;  // how wide the range is in which the truth lies
    double doubt = 0;   // what it adds to the most that its process may ever have been given too much
    double before = 0;  // the waves that it would have had, at its pace of the last window
    // Where it works in short turns: how far it is from what the packets were taken to say.
    std::optional<double> moved;
  };

  // `counted` is the least part of the window's time that the `waves` cover.
  PacketVerdict settle(const WindowActivity& activity, double waves, double seconds, double counted);
  // For a window whose waves or packets are unknown.
  void forget();

  // Of the latest window: by use, and by use and kernel.
  std::span<const Share> shares() const { return shares_; }
  std::span<const Launch> launches() const { return launches_; }

 private:
  struct Book {
    std::vector<KernelWaves> balance;  // stated and not yet given; negative where given in advance
    double pace = 0;                   // waves a second, in the latest window
    double covered = 0;                // by the doubt that it has been told
    double outside = 0;                // how far its latest share lay beyond its range
    double unrest = 0;                 // the part of recent windows in which its work began or ended
    uint64_t window = 0;

    void add(const KernelWaves& waves);
    double sum() const;
  };
  // What a use may be given. The truth lies between `low` and `high` unless a read was skewed or its index lags.
  struct Claim {
    Book* book = nullptr;
    const Leeway* leeway = nullptr;
    double stated = 0;  // in this window
    double least = 0, low = 0, guess = 0, high = 0, most = 0;
    double give = 0, take = 0;  // how readily it yields below its guess, and above

    double at(double shift) const;
  };

  double likely_counted(const WindowActivity& activity, double waves, double least) const;
  void open_claims(const WindowActivity& activity, double seconds, double counted);
  void allot(double waves);
  void move_towards(double Claim::* bound, double waves);
  PacketVerdict judge(double waves, double tolerance);
  void book(uint32_t use, bool trusted, double seconds);
  void pay(uint32_t use, double waves, bool is_launch);

  std::map<ProcessKey, Book> books_;
  uint64_t window_ = 0;
  // Waves that packets have lately failed to explain, or if negative have overstated, and all waves of that time.
  double drift_ = 0;
  double volume_ = 0;
  double struck_ = 0;  // waves lately taken to have run in gaps, which may have been counted after all
  std::vector<Claim> claims_;
  std::vector<Share> shares_;
  std::vector<Launch> launches_;
};

}  // namespace wavemeter::accounting
