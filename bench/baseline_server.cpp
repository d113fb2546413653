// baseline_server FILE: prometheus-cpp's stock Registry and Exposer, until a signal ends it.
// Each line of FILE is one series: type, name, value, then the names and values of its labels, separated by tabs.
#include <prometheus/counter.h>
#include <prometheus/exposer.h>
#include <prometheus/gauge.h>
#include <prometheus/registry.h>
#include <unistd.h>

#include <fstream>
#include <iostream>
#include <sstream>

namespace {

void add_series(prometheus::Registry& registry, const std::string& line) {
  std::istringstream fields(line);
  std::string type;
  std::string name;
  double value = 0;
  (fields >> type >> name >> value).ignore();
  prometheus::Labels labels;
  for (std::string label; std::getline(fields, label, '\t');) std::getline(fields, labels[label], '\t');
  if (type == "counter") {
    prometheus::BuildCounter().Name(name).Help("A counter.").Register(registry).Add(labels).Increment(value);
  } else {
    prometheus::BuildGauge().Name(name).Help("A gauge.").Register(registry).Add(labels).Set(value);
  }
}

}  // namespace

int main(int argc, char** argv) {
  std::ifstream series(argc == 2 ? argv[1] : "");
  if (!series) {
    std::cerr << "usage: baseline_server FILE\n";
    return 2;
  }
  const auto registry = std::make_shared<prometheus::Registry>();
  for (std::string line; std::getline(series, line);) add_series(*registry, line);
  prometheus::Exposer exposer("127.0.0.1:0");
  exposer.RegisterCollectable(registry);
  std::cerr << "listening on http://127.0.0.1:" << exposer.GetListeningPorts().front() << '\n';
  ::pause();
}
