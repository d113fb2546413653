// A node's life, with all that can happen to it in random order, through accounting and a real store.
#include <gtest/gtest.h>

#include <map>
#include <numeric>
#include <random>

#include "collector/model/labels.h"
#include "collector/store/reader.h"
#include "collector/store/store.h"
#include "test/support/accounting_rig.h"
#include "test/support/temp_tree.h"

namespace wavemeter::store {
namespace {

using namespace std::chrono_literals;
using Amounts = std::map<std::string, uint64_t>;  // waves, microjoules, and active and allocated nanoseconds

void add(Amounts& sum, const JobRecord& record) {
  for (const auto& [event, count] : record.events) sum["waves"] += count;
  sum["energy"] += record.energy.value_or(Energy{}).total();
  sum["active"] += record.active.count();
  sum["allocated"] += record.allocated.count();
}

// Adds up what Prometheus would: each rise of a series, all of one that is new, and all of one that fell.
class Scraper {
 public:
  void scrape(const accounting::AccountingSnapshot& snapshot) {
    std::map<std::string, Amounts> seen;
    for (const auto& workload : snapshot.workloads) {
      std::string labels;
      for_each_label(workload->identity.labels,
                     [&](auto name, auto value) { labels += fmt::format("{}={},", name, value); });
      for (const Usage& usage : workload->devices) {
        const Amounts now = {{"waves", testing::total_of(usage)},
                             {"energy", usage.energy.value_or(Energy{}).total()},
                             {"active", std::reduce(usage.active.begin(), usage.active.end()).count()},
                             {"allocated", usage.allocated.value_or(0s).count()}};
        const std::string series = labels + std::to_string(usage.device);
        EXPECT_TRUE(seen.emplace(series, now).second) << series << " appears twice";
        for (const auto& [name, value] : now) {
          const uint64_t before = last_[series][name];
          increase[name] += value >= before ? value - before : value;
        }
      }
    }
    last_ = std::move(seen);
  }

  Amounts increase;

 private:
  std::map<std::string, Amounts> last_;
};

class Node {
 public:
  explicit Node(unsigned seed) : random_(seed) { start(); }

  void act() {
    const unsigned choice = pick(100);
    if (choice < 12) arrive();
    if (choice >= 12 && choice < 22 && !pids_.empty()) leave(pick(pids_.size()));
    if (choice >= 22 && choice < 30) find_names();
    if (choice >= 30 && choice < 35) allocate();
    if (choice >= 35 && choice < 37) reload();
    if (choice >= 37 && choice < 42) save();
    if (choice == 42) stop();
    if (choice == 43) die();
    for (DeviceId device = 0; device < 2; ++device) run_window(device);
    now_ += 1s;
    accumulator_ += (50 + pick(100)) << 16;
    books_->add_reading({.gpu = "a", .time = now_, .watts = 100, .averaged = false, .accumulator = accumulator_});
    books_->advance(now_, wall());
    if (pick(3) == 0) scraper_.scrape(books_->snapshot());
  }

  void check() {
    save();
    Amounts recorded = lost_;
    ASSERT_TRUE(Reader::open(tree_.root())->for_each({.with_open = true}, [&](const JobRecord& record) {
      add(recorded, record);
      EXPECT_LE(record.end - record.start, 24h);
    }));
    Amounts truth = devices();
    for (const auto& [name, amount] : truth) {
      EXPECT_EQ(recorded[name], amount) << name;
      EXPECT_LE(scraper_.increase[name], amount) << name;
    }
  }

  uint64_t scraped_waves() { return scraper_.increase["waves"]; }

 private:
  unsigned pick(size_t below) { return random_() % below; }
  WallTime wall() const { return testing::kNoon + 12h - 100s + (now_ - TimePoint(1h)); }  // midnight is near

  Amounts devices() {
    Amounts totals = fed_;
    for (const auto& socket : books_->snapshot().sockets) totals["energy"] += socket.energy.total() - restored_energy_;
    return totals;
  }

  void start() {
    store_.emplace(tree_.root());
    const Memory memory = store_->recall().value();
    books_.emplace(settings_, now_, wall());
    restored_energy_ = 0;
    if (memory.carryover) {
      books_->restore(*memory.carryover);
      restored_energy_ = memory.carryover->sockets.at("a").energy.total();
    }
    books_->set_devices({{.id = 0, .gpu = "a", .partition = 0}, {.id = 1, .gpu = "a", .partition = 1}}, now_);
    for (const int32_t pid : pids_) introduce(pid);
    held_.clear();
    save();
  }

  void save(std::optional<accounting::Carryover> carryover = std::nullopt) {
    ASSERT_TRUE(store_->save(
        {.ended = books_->take_records(), .open = books_->open_accounts(), .carryover = std::move(carryover)}));
    saved_ = devices();
  }

  void stop() {
    save(books_->stop(now_));
    fed_ = devices();
    now_ += pick(20) * 1s;
    start();
  }

  void die() {
    fed_ = devices();
    for (const auto& [name, amount] : fed_) lost_[name] += amount - saved_[name];
    start();
  }

  void reload() {
    settings_.workloads = {.retain = pick(30) * 1s, .max_workloads = 1 + pick(8), .max_series = 20 + pick(150)};
    for (pm4::DimensionSet* kept : {&settings_.workloads.dimensions, &settings_.counters.dimensions}) {
      *kept = std::array<pm4::DimensionSet, 3>{{{}, {pm4::Dimension::kSe}, {pm4::Dimension::kChannel}}}.at(pick(3));
    }
    books_->reconfigure(settings_);
  }

  // Few pods, so that they return, and their containers restart.
  static Identity named(int32_t pid) {
    const std::string pod = std::to_string(pid % 5);
    return {{WorkloadKind::kPod, "team", pod, pod, "main"}, std::to_string(pid)};
  }

  void introduce(int32_t pid) {
    Identity identity = named(pid);
    if (pick(2) == 0) {
      identity.labels = {
          .kind = WorkloadKind::kPod, .pod_uid = identity.labels.pod_uid, .container = identity.container_id};
      identity.complete = false;
      identity.patience = pick(10) * 1s;
    }
    books_->learn({.processes = {{.key = {pid, 1}, .identity = identity}}}, now_);
  }

  void arrive() { introduce(pids_.emplace_back(++last_pid_)); }

  void leave(size_t index) {
    books_->learn({.processes = {{.key = {pids_[index], 1}, .left = true}}}, now_);
    pids_.erase(pids_.begin() + static_cast<ptrdiff_t>(index));
  }

  void find_names() {
    std::vector<Naming> names = books_->unnamed();
    for (auto& [workload, identity] : names) {
      identity = named(std::stoi(identity.container_id.empty() ? identity.labels.pod : identity.container_id));
    }
    books_->learn({.late_names = names}, now_);
  }

  void allocate() {
    Allocations allocations;
    held_.clear();
    for (unsigned left = pick(4); left > 0; --left) {
      const WorkloadLabels names{WorkloadKind::kPod, "team", std::to_string(pick(5)), "", "main"};
      const DeviceId device = pick(2);
      allocations.list.push_back({{.labels = names, .complete = false, .patience = 5s}, {device}});
      held_.insert(device);
    }
    books_->learn({.allocations = {allocations}}, now_);
  }

  void run_window(DeviceId device) {
    std::vector<testing::Tenant> tenants;
    for (const int32_t pid : pids_) {
      if (pick(4) > 0) tenants.push_back({.spans = {{pick(500), pick(1200)}}, .doubtful = pick(9) == 0, .pid = pid});
    }
    EventCounts counts{layout_, std::vector<uint64_t>(layout_->cells.size())};
    for (uint64_t& value : counts.values) fed_["waves"] += value = pick(1000);
    const EventCounts* events = &counts;
    const WindowShares& shares =
        books_->add_window({device, now_, now_ + 1s, {&events, 1}, true}, testing::activity_of(tenants, now_));
    for (const WorkloadShare& share : shares.workloads) fed_["active"] += share.active.count();
    fed_["allocated"] += held_.contains(device) ? Duration(1s).count() : 0;
  }

  std::mt19937 random_;
  testing::TempTree tree_;
  config::Settings settings_;
  TimePoint now_{1h};
  std::optional<Store> store_;
  std::optional<accounting::Accounting> books_;
  Scraper scraper_;

  EventLayoutPtr layout_ = testing::layout_of("sq_waves", 2, 3);
  std::vector<int32_t> pids_;
  int32_t last_pid_ = 0;
  std::set<DeviceId> held_;
  uint64_t accumulator_ = 0;

  Amounts fed_;    // all that the devices did, but for the energy of this run
  Amounts saved_;  // of that, by the latest save
  Amounts lost_;   // between a save and a death
  Microjoules restored_energy_ = 0;
};

TEST(Lifetime, RecordsAndOpenAccountsAddUpToTheDevicesAndNoScrapeShowsMore) {
  for (unsigned seed = 1; seed <= 30 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Node node(seed);
    for (int second = 1; second <= 300; ++second) {
      node.act();
      if (second % 100 == 0) node.check();
    }
    EXPECT_GT(node.scraped_waves(), 300 * 2 * 6 * 500 / 2) << "most of it must have been served";
  }
}

}  // namespace
}  // namespace wavemeter::store
