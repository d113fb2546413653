#include "exporter/cli/pm4/decode.h"

#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <memory>

#include "base/text.h"
#include "exporter/cli/common/target_argument.h"
#include "pm4/decoder.h"

namespace wavemeter::cli {
namespace {

constexpr size_t kMaxInputBytes = size_t{64} << 20;

// Standard input may be a socket, which cannot be opened by name.
Result<std::string> read_all(std::FILE* file, const std::string& name) {
  std::string bytes;
  std::array<char, 65536> chunk;
  while (std::feof(file) == 0) {
    const size_t count = std::fread(chunk.data(), 1, chunk.size(), file);
    if (std::ferror(file) != 0) return fail_errno(name, errno);
    if (bytes.size() + count > kMaxInputBytes) {
      return fail("{}: larger than the limit of {} MiB; decode a part of it", name, kMaxInputBytes >> 20);
    }
    bytes.append(chunk.data(), count);
  }
  return bytes;
}

Result<std::string> read_input(const std::string& path, const std::string& name) {
  if (path == "-") {
    if (::isatty(STDIN_FILENO) != 0) std::fputs("Paste hex dwords or a log, then press Ctrl-D.\n", stderr);
    return read_all(stdin, name);
  }
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rbe"), std::fclose);
  if (!file) return fail_errno(name, errno);
  return read_all(file.get(), name);
}

pm4::DumpFormat format_named(std::string_view name) {
  if (name == "hex") return pm4::DumpFormat::kHex;
  if (name == "binary") return pm4::DumpFormat::kBinary;
  return name == "radv" ? pm4::DumpFormat::kRadvLog : pm4::DumpFormat::kAuto;
}

}  // namespace

Result<Report> decode(const DecodeRequest& request) {
  const auto target = request.target.empty() ? nullptr : parse_target(request.target);
  if (!target) return Failure(target.error());
  const std::string name = request.file == "-" ? "standard input" : printable(request.file);
  const auto bytes = read_input(request.file, name);
  if (!bytes) return Failure(bytes.error());

  pm4::Decoder decoder(*target, [&](std::string_view line) {
    if (!request.summary) std::printf("%.*s\n", static_cast<int>(line.size()), line.data());
  });
  const auto read = pm4::read_dump(*bytes, format_named(request.format),
                                   [&](const pm4::Section& section) { decoder.decode(section); });
  if (!read) return fail("{}: line {}", name, read.error().message);
  if (decoder.dwords() == 0 && decoder.fault_count() == 0) {
    return fail("{} holds no PM4 packets; give hex dwords, a binary stream, or what RADV_DEBUG=dumpibs prints", name);
  }

  Report report{.output = request.summary ? decoder.summary() : "", .failed = decoder.fault_count() > 0};
  for (const std::string& fault : decoder.faults()) report.remarks.push_back(fmt::format("error: {}: {}", name, fault));
  if (const size_t more = decoder.fault_count() - decoder.faults().size(); more > 0) {
    report.remarks.push_back(fmt::format("and {} more; the listing marks each with !!", more));
  }
  return report;
}

}  // namespace wavemeter::cli
