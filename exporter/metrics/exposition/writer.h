#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/time.h"
#include "exporter/metrics/exposition/family.h"
#include "exporter/metrics/exposition/labels.h"
#include "exporter/metrics/exposition/pieces.h"

namespace wavemeter::exposition {

// Writes OpenMetrics 1.0 or Prometheus text 0.0.4. A family without samples is left out.
class Writer {
 public:
  // Passes the text on in pieces that fit the processor's cache, so that no scrape is ever held whole.
  Writer(Format format, Sink sink);
  // Replaces the content of `out`, which is whole only after finish().
  Writer(Format format, std::string& out);

  // The samples that follow belong to `family`, whose strings must stay alive until the next begin().
  void begin(const Family& family);
  // The same, for the current family with `event` in place of kEventPlaceholder.
  void begin_event(std::string_view event);

  // The value is an integer, a bool, a double or a Duration (written as seconds). Any number of Labels follow.
  // A counter that is negative or NaN is left out, since it would spoil the scrape.
  template <typename Value, typename... LabelSets>
  void sample(const Value& value, const LabelSets&... labels) {
    if constexpr (std::floating_point<Value>) {
      write(static_cast<double>(value), {labels.text()...});
    } else if constexpr (std::unsigned_integral<Value>) {
      write(uint64_t{value}, {labels.text()...});
    } else if constexpr (std::signed_integral<Value>) {
      write(int64_t{value}, {labels.text()...});
    } else {
      write(to_seconds(value), {labels.text()...});
    }
  }
  // Missing is not zero: an empty value has no sample.
  template <typename Value, typename... LabelSets>
  void sample(const std::optional<Value>& value, const LabelSets&... labels) {
    if (value) sample(*value, labels...);
  }

  // One sample for each value, with the `shared` labels and then its `own`. Most of a scrape is written by this.
  void sample_row(std::span<const uint64_t> values, const Labels& shared, const Labels& also_shared,
                  std::span<const Labels> own);

  void finish();

  size_t samples() const { return samples_; }

 private:
  using Fragments = std::initializer_list<std::string_view>;

  void write(uint64_t value, Fragments labels);
  void write(int64_t value, Fragments labels);
  void write(double value, Fragments labels);
  template <typename Number>
  void write_number(Number value, Fragments labels);

  // Writes all of a line but its value, and returns where that goes.
  char* open_line(Fragments labels);
  void close_line(char* end);
  void write_header();
  void append(Fragments fragments);

  Format format_;
  Pieces pieces_;
  size_t samples_ = 0;
  Family family_;
  std::string name_;
  std::string event_;
  std::string line_start_;
  bool header_due_ = false;
};

}  // namespace wavemeter::exposition
