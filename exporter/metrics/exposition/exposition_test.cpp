#include <gmock/gmock.h>
#include <prometheus/metric_family.h>
#include <prometheus/text_serializer.h>
#include <rapidcheck.h>
#include <zlib.h>

#include <cmath>
#include <limits>
#include <numeric>
#include <random>

#include "base/text.h"
#include "exporter/metrics/exposition/gzip.h"
#include "exporter/metrics/exposition/negotiation.h"
#include "exporter/metrics/exposition/writer.h"

namespace wavemeter::exposition {
namespace {

using ::testing::HasSubstr;

constexpr Family kEnergy{"energy_joules_total", Type::kCounter, "joules", "", "Energy \"used\".\nA\\B"};
constexpr Family kLevel{"level", Type::kGauge, "", "", "A level."};
constexpr Family kBoard{"board_info", Type::kInfo, "", "", "Identity."};
constexpr Family kEvents{"gpu_<event>_total", Type::kCounter, "", "", "Counts of <event>."};

template <typename Write>
std::string written(Format format, const Write& write) {
  std::string text = "left over from an earlier scrape";
  Writer out(format, text);
  write(out);
  out.finish();
  return text;
}

template <typename Value>
std::string value_text(const Family& family, Value value) {
  const std::string text = written(Format::kText, [&](Writer& out) {
    out.begin(family);
    out.sample(value);
  });
  return text.empty() ? "no sample" : std::string(trim(text.substr(text.rfind(' '))));
}

void write_each_type(Writer& out) {
  out.begin(kEnergy);
  out.sample(1.5, Labels("gpu", "a"), Labels(), Labels().add("se", 3).add_unless_empty("pod", ""));
  out.begin(kLevel);
  out.sample(std::optional<double>());
  out.begin(kBoard);
  out.sample(1);
}

TEST(Writer, WritesOpenMetrics) {
  EXPECT_EQ(written(Format::kOpenMetrics, write_each_type), R"(# HELP energy_joules Energy \"used\".\nA\\B
# TYPE energy_joules counter
# UNIT energy_joules joules
energy_joules_total{gpu="a",se="3"} 1.5
# HELP board Identity.
# TYPE board info
board_info 1
# EOF
)");
}

TEST(Writer, WritesPrometheusText) {
  EXPECT_EQ(written(Format::kText, write_each_type), R"(# HELP energy_joules_total Energy "used".\nA\\B
# TYPE energy_joules_total counter
energy_joules_total{gpu="a",se="3"} 1.5
# HELP board_info Identity.
# TYPE board_info gauge
board_info 1
)");
}

TEST(Writer, NamesAFamilyAfterEachEventThatHasSamples) {
  const std::string text = written(Format::kText, [](Writer& out) {
    out.begin(kEvents);
    out.begin_event("unused");
    out.begin_event("waves");
    out.sample(7);
  });
  EXPECT_EQ(text, "# HELP gpu_waves_total Counts of waves.\n# TYPE gpu_waves_total counter\ngpu_waves_total 7\n");
}

TEST(Writer, KeepsNumbersExact) {
  EXPECT_EQ(value_text(kEnergy, std::numeric_limits<uint64_t>::max()), "18446744073709551615");
  EXPECT_EQ(value_text(kLevel, std::numeric_limits<int64_t>::min()), "-9223372036854775808");
  EXPECT_EQ(value_text(kLevel, -std::numeric_limits<double>::min()), "-2.2250738585072014e-308");
  EXPECT_EQ(value_text(kLevel, std::chrono::milliseconds(250)), "0.25");
  EXPECT_EQ(value_text(kLevel, true), "1");
  EXPECT_EQ(value_text(kLevel, NAN), "NaN");
  EXPECT_EQ(value_text(kLevel, -INFINITY), "-Inf");
  EXPECT_TRUE(
      rc::check([](double value) { RC_ASSERT(std::strtod(value_text(kLevel, value).c_str(), nullptr) == value); }));
}

TEST(Writer, LeavesOutACounterThatWouldSpoilTheScrape) {
  EXPECT_EQ(value_text(kEnergy, -1), "no sample");
  EXPECT_EQ(value_text(kEnergy, -0.5), "no sample");
  EXPECT_EQ(value_text(kEnergy, NAN), "no sample");
}

TEST(Writer, RepairsANameCutInsideACharacter) {
  EXPECT_EQ(Labels("name", "\xe8\xae\xad\xe7").text(), "name=\"\xe8\xae\xad\xef\xbf\xbd\",");
}

TEST(Writer, AgreesWithPrometheusCppOnAnyLabelsAndValues) {
  using Row = std::pair<std::vector<std::string>, uint32_t>;
  EXPECT_TRUE(rc::check([](bool is_counter) {
    const auto letters = rc::gen::oneOf(rc::gen::arbitrary<char>(), rc::gen::elementOf(std::string("\"\\\n{},= a")));
    const auto values = rc::gen::resize(
        6, rc::gen::container<std::vector<std::string>>(rc::gen::resize(20, rc::gen::container<std::string>(letters))));
    const auto rows =
        *rc::gen::nonEmpty(rc::gen::container<std::vector<Row>>(rc::gen::pair(values, rc::gen::arbitrary<uint32_t>())));
    const Family family{"things_total", is_counter ? Type::kCounter : Type::kGauge, "", "", "Things."};
    prometheus::MetricFamily reference{"things_total", "Things.",
                                       is_counter ? prometheus::MetricType::Counter : prometheus::MetricType::Gauge};
    const std::string text = written(Format::kText, [&](Writer& out) {
      out.begin(family);
      for (const auto& [label_values, value] : rows) {
        prometheus::ClientMetric& metric = reference.metric.emplace_back();
        metric.counter.value = metric.gauge.value = value;
        Labels labels;
        for (const std::string& bytes : label_values) {
          const std::string name = "label" + std::to_string(metric.label.size());
          labels.add(name, bytes);
          metric.label.push_back({name, valid_utf8(bytes)});  // prometheus-cpp would pass bad bytes on
        }
        out.sample(value, labels);
      }
    });
    RC_ASSERT(text == prometheus::TextSerializer().Serialize({reference}));
  }));
}

TEST(Writer, GrowsForLinesOfAnyLength) {
  const std::string long_value(300'000, 'x');
  const std::string text = written(Format::kText, [&](Writer& out) {
    out.begin(kLevel);
    for (int i = 0; i < 20'000; ++i) out.sample(i, Labels("at", i == 9'000 ? long_value : std::to_string(i)));
    EXPECT_EQ(out.samples(), 20'000);
  });
  EXPECT_THAT(text, HasSubstr("8999\nlevel{at=\"" + long_value + "\"} 9000\n"));
  EXPECT_TRUE(text.ends_with("level{at=\"19999\"} 19999\n"));
}

TEST(Negotiation, ChoosesOpenMetricsOnlyWhereItIsWanted) {
  for (const char* accept :
       {"application/openmetrics-text", "Application/OpenMetrics-Text ; Version=\"1.0.0\"",
        // Prometheus 2.42 and 3.14
        "application/openmetrics-text;version=1.0.0,application/openmetrics-text;version=0.0.1;q=0.75,"
        "text/plain;version=0.0.4;q=0.5,*/*;q=0.1",
        "application/openmetrics-text;version=1.0.0;escaping=allow-utf-8;q=0.6,application/openmetrics-text;"
        "version=0.0.1;q=0.5,text/plain;version=1.0.0;escaping=allow-utf-8;q=0.4,text/plain;version=0.0.4;q=0.3,*/"
        "*;q=0.2",
        "application/vnd.google.protobuf;encoding=delimited,application/openmetrics-text;q=0.8,text/plain;q=0.5"}) {
    EXPECT_EQ(choose_format(accept), Format::kOpenMetrics) << accept;
  }
  for (const char* accept :
       {"", "*/*", "text/html,application/xml;q=0.9,*/*;q=0.8", "application/openmetrics-text;q=0",
        "application/openmetrics-text;q=0.2,text/plain;q=0.9", "application/openmetrics-text;version=2.0.0",
        "application/openmetrics-text;q=many", "text/plain;note=\"a,application/openmetrics-text,b\"", ";;,,=\"\\",
        "text/plain;version=1.0.0;q=0.9,application/openmetrics-text;version=1.0.0;q=0.1"}) {
    EXPECT_EQ(choose_format(accept), Format::kText) << accept;
  }
}

TEST(Negotiation, CompressesOnlyWhereItIsAllowed) {
  for (const char* header : {"gzip", "GZIP", "deflate, gzip, br, zstd", "*", "identity;q=0.1, gzip;q=0.5", "x-gzip"}) {
    EXPECT_TRUE(wants_gzip(header)) << header;
  }
  for (const char* header :
       {"", "identity", "zstd", "gzip;q=0", "gzip;q=0.000, *", "gzip;q=0.1, identity", "gzipped"}) {
    EXPECT_FALSE(wants_gzip(header)) << header;
  }
}

std::string inflate_with_zlib(std::string packed, size_t most) {
  std::string plain(most + 1, '\0');
  z_stream stream{.next_in = reinterpret_cast<Bytef*>(packed.data()),
                  .avail_in = static_cast<uInt>(packed.size()),
                  .next_out = reinterpret_cast<Bytef*>(plain.data()),
                  .avail_out = static_cast<uInt>(plain.size())};
  constexpr int kGzipOnly = 16 + MAX_WBITS;
  EXPECT_EQ(inflateInit2(&stream, kGzipOnly), Z_OK);
  EXPECT_EQ(inflate(&stream, Z_FINISH), Z_STREAM_END);
  EXPECT_EQ(stream.avail_in, 0) << "some clients read only the first member";
  plain.resize(stream.total_out);
  inflateEnd(&stream);
  return plain;
}

TEST(Gzip, ZlibReadsBackWhatShrinksAndWhatDoesNot) {
  std::mt19937 random(1);
  std::string noise(300'000, '\0');
  for (char& byte : noise) byte = static_cast<char>(random());
  for (const std::string& plain : {std::string(), std::string("a"), std::string(300'000, 'a'), noise}) {
    for (const size_t piece_size : {7, 70'000, 300'000}) {
      std::string packed;
      Gzip gzip([&](std::string_view piece) { packed += piece; });
      // Each piece is freed after the call, as a Writer's is overwritten.
      for (size_t at = 0; at < plain.size(); at += piece_size) gzip.write(plain.substr(at, piece_size));
      gzip.finish();
      EXPECT_TRUE(inflate_with_zlib(packed, plain.size()) == plain) << plain.size() << " in pieces of " << piece_size;
    }
  }
}

TEST(Writer, WritesARowOfValuesAsItWouldEachAlone) {
  const uint64_t values[] = {0, 1234567890, UINT64_MAX};
  const Labels own[] = {{}, Labels("se", "1"), Labels("se", "2").add("sa", 3)};
  for (const Labels& shared : {Labels(), Labels("gpu", "a,"), Labels("pod", std::string(300'000, 'p'))}) {
    std::string together;
    std::string alone;
    Writer row(Format::kText, together);
    Writer single(Format::kText, alone);
    for (Writer* out : {&row, &single}) out->begin({"x_total", Type::kCounter, "", "", "X."});
    row.sample_row(values, shared, {}, own);
    for (size_t index = 0; index < std::size(values); ++index) single.sample(values[index], shared, own[index]);
    for (Writer* out : {&row, &single}) out->finish();
    EXPECT_EQ(together, alone);
  }
}

TEST(Writer, PassesOnALongScrapeInPiecesAndALongLineWhole) {
  std::vector<std::string> pieces;
  Writer out(Format::kText, [&](std::string_view piece) { pieces.emplace_back(piece); });
  out.begin({"x", Type::kGauge, "", "", "X."});
  std::string expected = "# HELP x X.\n# TYPE x gauge\n";
  for (int index = 0; index < 1000; ++index) {
    const std::string value(index == 500 ? 1'000'000 : index, 'v');
    out.sample(index, Labels("a", value));
    expected += "x{a=\"" + value + "\"} " + std::to_string(index) + "\n";
  }
  out.finish();
  EXPECT_GT(pieces.size(), 2);
  EXPECT_THAT(pieces, ::testing::Each(::testing::EndsWith("\n")));
  EXPECT_TRUE(std::accumulate(pieces.begin(), pieces.end(), std::string()) == expected);
}

}  // namespace
}  // namespace wavemeter::exposition
