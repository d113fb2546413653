#include "exporter/figures/calculator.h"

#include <muParser.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <list>
#include <mutex>

#include "pm4/events.h"
#include "pm4/formulas.h"

namespace wavemeter::figures {
namespace {

constexpr double kAbsent = std::numeric_limits<double>::quiet_NaN();
constexpr std::string_view kBusiestUnit = ".peak";

double known(uint32_t value) { return value != 0 ? value : kAbsent; }

double constant(std::string_view name, const Work& work) {
  const Board& board = work.board;
  if (name == "BUSY") return work.active_seconds / work.seconds;
  if (name == "CUS") return known(board.compute_units);
  if (name == "SIMDS") return known(board.simds);
  if (name == "CLOCK") return 1e6 * known(board.clock_mhz);
  if (name == "MEMORY_BITS") return known(board.memory_bits);
  if (name == "MEMORY_CLOCK") return 1e6 * known(board.memory_clock_mhz);
  return name == "PARTITIONS" ? known(board.partitions) : kAbsent;
}

std::string_view event_in(std::string_view variable) { return variable.substr(1, variable.find('.') - 1); }

// A share has no units of its own. Formulas for workloads ask for the busiest only of an event that each XCC counts
// once, so the mean stands for it.
double rate(std::string_view variable, const Work& work) {
  const auto found = work.rates.find(event_in(variable));
  if (found == work.rates.end()) return kAbsent;
  return variable.ends_with(kBusiestUnit) ? found->second / std::max(work.board.xccs, 1U) : found->second;
}

bool is_constant(std::string_view variable) { return std::isupper(variable.front()) != 0; }

// The formulas of one target, without those whose events it lacks.
class Calculator {
 public:
  explicit Calculator(std::string_view target_name) {
    const pm4::Target* target = pm4::find_target(target_name);
    if (target == nullptr) return;
    for (const pm4::Formula& formula : pm4::formulas_of(*target)) add(formula, *target);
  }

  Values evaluate(const Work& work) {
    for (auto& [name, value] : variables_) {
      value = name.front() == '$' ? rate(name, work) : kAbsent;
      if (is_constant(name)) value = constant(name, work);
    }
    Values values;
    for (Row& row : rows_) {
      const auto is_absent = [](const double* input) { return std::isnan(*input); };
      if (!is_absent(row.result) || std::ranges::any_of(row.inputs, is_absent)) continue;
      if (const double value = row.parser.Eval(); std::isfinite(value)) values[row.name] = *row.result = value;
    }
    return values;
  }

  std::optional<std::set<std::string>> events_of(std::string_view name) const {
    const auto row = std::ranges::find(rows_, name, &Row::name);
    return row != rows_.end() ? std::optional(row->events) : std::nullopt;
  }

 private:
  struct Row {
    std::string_view name;
    mu::Parser parser;
    std::vector<const double*> inputs;
    std::set<std::string> events;
    double* result = nullptr;
  };

  void add(const pm4::Formula& formula, const pm4::Target& target) {
    Row& row = rows_.emplace_back();
    row.parser.DefineNameChars("$._0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ");
    row.parser.DefineFun("clamp_min", [](double value, double least) { return std::max(value, least); });
    row.parser.SetExpr(std::string(formula.expression));
    for (const auto& [variable, unbound] : mu::varmap_type(row.parser.GetUsedVar())) {
      if (variable.front() == '$') {
        if (!pm4::find_event(target, event_in(variable))) return rows_.pop_back();
        row.events.emplace(event_in(variable));
      } else if (!is_constant(variable)) {
        auto events = events_of(variable);
        if (!events) return rows_.pop_back();
        row.events.merge(*events);
      }
      row.parser.DefineVar(variable, &variables_[variable]);
      row.inputs.push_back(&variables_[variable]);
    }
    row.name = formula.name;
    row.result = &variables_[std::string(formula.name)];
  }

  std::map<std::string, double> variables_;
  std::list<Row> rows_;
};

struct Shared {
  std::mutex mutex;
  std::map<std::string, Calculator> calculators;
};

Shared& shared() {
  static Shared instance;
  return instance;
}

auto with_calculator(std::string_view target, const auto& use) {
  const std::scoped_lock lock(shared().mutex);
  return use(shared().calculators.try_emplace(std::string(target), target).first->second);
}

}  // namespace

Values evaluate(const Work& work) {
  return with_calculator(work.board.target, [&](Calculator& calculator) { return calculator.evaluate(work); });
}

std::optional<std::set<std::string>> events_of(std::string_view name, std::string_view target) {
  return with_calculator(target, [&](const Calculator& calculator) { return calculator.events_of(name); });
}

}  // namespace wavemeter::figures
