#include "exporter/cli/report/report.h"

#include <cstdio>

#include "exporter/cli/common/text_layout.h"
#include "exporter/cli/report/json_output.h"
#include "exporter/cli/report/tables.h"

namespace wavemeter::cli {

Result<> run_report(const ReportOptions& options) {
  std::vector<std::string> paths = options.files;
  if (!options.input.empty()) paths.insert(paths.begin(), options.input);
  const bool by_default = paths.empty();
  if (by_default) paths.emplace_back(recording::kDefaultPath);
  if (paths.size() > 2) return fail("report takes one file, or two to compare");
  if (options.perfetto && paths.size() > 1) return fail("--perfetto takes one file");
  std::vector<recording::Reader> readers;
  for (const std::string& path : paths) {
    auto reader = recording::Reader::open(path);
    if (!reader && by_default && reader.error().code == ENOENT) {
      return fail("there is no {} here; \"wavemeter record\" writes it", path);
    }
    if (!reader) return Failure(reader.error());
    readers.push_back(std::move(*reader));
  }
  std::vector<recording::Profile> profiles;
  for (const recording::Reader& reader : readers) {
    auto profile = recording::make_profile(reader);
    if (!profile) return Failure(profile.error());
    profiles.push_back(std::move(*profile));
  }

  if (!options.json && !options.perfetto) {
    return print_output(paths.size() == 1 ? as_tables(profiles[0], paths[0])
                                          : side_by_side(profiles[0], paths[0], profiles[1], paths[1]));
  }
  for (size_t at = 0; at < paths.size(); ++at) {
    for (const std::string& note : profiles[at].notes)
      std::fputs(wrap("", paths[at] + ": " + note, 100).c_str(), stderr);
    auto written = options.json ? print_output(as_json(profiles[at], paths[at]))
                                : write_timeline(readers[at], profiles[at], print_output);
    if (!written) return written;
  }
  return {};
}

}  // namespace wavemeter::cli
