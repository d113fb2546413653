// fill_store DIRECTORY RECORDS: a store as the daemon would have written it in October 2026, for pods of 50 namespaces
// on MI300X that count the default events.
#include <random>

#include "base/log.h"
#include "base/text.h"
#include "bench/synthetic_node.h"
#include "collector/store/store.h"

int main(int argc, char** argv) {
  using namespace wavemeter;
  const auto count = argc == 3 ? parse_integer<int64_t>(argv[2]) : std::nullopt;
  if (count.value_or(0) <= 0) {
    log::error("usage: fill_store DIRECTORY RECORDS");
    return 2;
  }
  bench::SyntheticNode node(1, 1);
  for (int window = 0; window < 120; ++window) node.run_window();
  JobRecord record = node.accounting().open_accounts().back();

  const WallTime october = std::chrono::sys_days(std::chrono::year(2026) / 10 / 1);
  const Duration spacing = Duration(std::chrono::days(31)) / *count;
  std::mt19937_64 random(1);
  store::Store store(argv[1]);
  store::Changes changes;
  for (int64_t number = 1; number <= *count; ++number) {
    record.serial = number;
    record.labels.pod_namespace = fmt::format("team-{}", random() % 50);
    record.end = october + (number * spacing);
    record.start = record.end - spacing;
    changes.ended.push_back(record);
    if (number % 10'000 != 0 && number != *count) continue;
    if (const auto saved = store.save(std::exchange(changes, {})); !saved) {
      log::error("{}", saved.error().message);
      return 1;
    }
  }
}
