#include "collector/sources/queues/queue_cache.h"

#include <sys/stat.h>

#include <iterator>

#include "base/files.h"
#include "base/log.h"

namespace wavemeter::activity {
namespace {

constexpr std::string_view kFormat = "wavemeter-queues 1";
constexpr const char* kFileName = "/queues";
constexpr size_t kLongestLine = 192;

// Calls `visit` with the fields of a line, in order.
template <typename Queue, typename Visitor>
auto with_fields(Queue& queue, Visitor visit) {
  auto& target = queue.target;
  return visit(target.pid, target.local_pid, target.start_ns, target.exec_id, queue.queue_id, queue.gpu_id, queue.inode,
               target.addresses.write, target.addresses.read);
}

template <typename T>
bool parse_field(std::string_view word, T& field) {
  const auto value = parse_integer<T>(word);
  field = value.value_or(0);
  return value.has_value();
}

std::optional<KnownQueue> parse_line(std::string_view line) {
  const auto words = split(line, ' ');
  KnownQueue queue;
  const bool parsed = with_fields(queue, [&](auto&... fields) {
    size_t next = 0;
    return words.size() == sizeof...(fields) && (parse_field(words[next++], fields) && ...);
  });
  return parsed ? std::optional(queue) : std::nullopt;
}

}  // namespace

QueueCache::QueueCache(std::string directory, const std::string& procfs)
    : directory_(std::move(directory)),
      heading_(fmt::format("{} {}\n", kFormat, read_value(procfs + "/sys/kernel/random/boot_id").value_or("-"))) {}

std::vector<KnownQueue> QueueCache::load() const {
  const auto text = read_file(directory_ + kFileName, kMaxQueues * kLongestLine);
  if (!text) return {};
  std::vector<KnownQueue> queues;
  if (!text->starts_with(heading_) || !text->ends_with('\n')) {
    log::info("ignoring {}{}: it is damaged, or from another version or boot", directory_, kFileName);
    return queues;
  }
  for (const std::string_view line : split(std::string_view(*text).substr(heading_.size()), '\n')) {
    if (const auto queue = parse_line(line)) queues.push_back(*queue);
  }
  return queues;
}

Result<> QueueCache::save(const std::vector<KnownQueue>& queues) const {
  std::string text = heading_;
  for (const KnownQueue& queue : queues) {
    with_fields(queue, [&](const auto&... fields) { (fmt::format_to(std::back_inserter(text), "{} ", fields), ...); });
    text.back() = '\n';
  }
  ::mkdir(directory_.c_str(), S_IRWXU);
  return replace_file(directory_ + kFileName, text);
}

}  // namespace wavemeter::activity
