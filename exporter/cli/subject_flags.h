#pragma once

#include "exporter/cli/common/subject.h"

namespace CLI {  // NOLINT(readability-identifier-naming): the library's name
class App;
}

namespace wavemeter::cli {

// -a, -p, -C, --no-inherit and the command, as perf has them. After the command's other flags.
void add_subject_flags(CLI::App& command, SubjectOptions& options);

}  // namespace wavemeter::cli
