#include "collector/sources/rings/code_objects.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <cstring>
#include <numeric>
#include <utility>

#include "base/text.h"
#include "collector/sources/rings/kernel_facts.h"
#include "collector/sources/rings/mappings.h"

namespace wavemeter::activity {
namespace {

constexpr size_t kMostObjects = 8192;
constexpr size_t kMostTableBytes = size_t{16} << 20;
constexpr size_t kMostBytesAtOnce = size_t{256} << 20;
constexpr size_t kLongestUri = 1024;
constexpr uint64_t kFirstLinkOffset = 8;  // in r_debug

std::optional<uint64_t> find_list(TenantMemory& memory) {
  const std::vector<Mapping> mappings = mappings_of(memory);
  const auto rocr = std::ranges::find_if(mappings, [](const Mapping& mapping) {
    return mapping.offset == 0 && mapping.path.find("/libhsa-runtime64") != std::string::npos;
  });
  if (rocr == mappings.end()) return std::nullopt;
  const auto value =
      Symbols(memory, rocr->begin, Symbols::Layout::kLoaded, kMostTableBytes).value_of("_amdgpu_r_debug");
  return value ? std::optional(rocr->begin + *value) : std::nullopt;
}

// As ROCr writes a path's last part in a URI.
std::string file_name_in_uri(std::string_view path) {
  std::string name;
  for (const unsigned char byte : path.substr(path.rfind('/') + 1)) {
    const bool is_plain = std::isalnum(byte) != 0 || std::strchr("-_.~", byte) != nullptr;
    name += is_plain ? std::string(1, static_cast<char>(byte)) : fmt::format("%{:02X}", byte);
  }
  return name;
}

}  // namespace

std::map<uint64_t, uint64_t> CodeObjects::walk() {
  std::map<uint64_t, uint64_t> links;
  if (!list_) list_ = find_list(memory_);
  uint64_t address = list_ ? memory_.get<uint64_t>(*list_ + kFirstLinkOffset).value_or(0) : 0;
  for (size_t step = 0; address != 0 && step < kMostObjects; ++step) {
    const auto link = memory_.get<Link>(address);
    if (!link || !links.emplace(link->base, address).second) break;
    address = link->next;
  }
  return links;
}

// Empty unless the link is still that of the object at `base`.
std::string CodeObjects::uri_at(uint64_t link, uint64_t base) {
  const auto entry = memory_.get<Link>(link);
  if (!entry || entry->base != base) return {};
  std::string uri(kLongestUri, '\0');
  // It may end with its page, and then the read is cut short there.
  memory_.read(entry->uri, std::as_writable_bytes(std::span(uri)));
  uri.resize(std::strlen(uri.c_str()));
  return uri;
}

// Where the file lies that it was loaded from: memory://PID#offset=ADDRESS&size=N, or file://PATH#offset=N&size=N.
std::optional<uint64_t> CodeObjects::source_of(std::string_view uri) {
  constexpr std::string_view kOffset = "#offset=";
  const std::string_view place = uri.substr(0, uri.find(kOffset));
  const std::string_view rest = uri.substr(std::min(place.size() + kOffset.size(), uri.size()));
  const uint64_t offset =
      parse_integer<uint64_t>(rest.substr(0, rest.find('&')), rest.starts_with("0x") ? 16 : 10).value_or(0);
  if (place.starts_with("memory://")) return offset;
  for (const Mapping& mapping : mappings_of(memory_)) {
    const bool holds_it = offset - mapping.offset < mapping.size() && !mapping.path.empty() &&
                          place.substr(place.rfind('/') + 1) == file_name_in_uri(mapping.path);
    if (holds_it) return mapping.begin + (offset - mapping.offset);
  }
  return std::nullopt;
}

// The loaded copy comes first, since the tenant may have put the source's memory to another use. Without a large BAR
// it cannot be read.
Symbols CodeObjects::symbols_of(uint64_t base, std::string_view uri) {
  Symbols loaded(memory_, base, Symbols::Layout::kLoaded, kMostTableBytes);
  const std::optional<uint64_t> source = loaded.empty() ? source_of(uri) : std::nullopt;
  return source ? Symbols(memory_, *source, Symbols::Layout::kFile, kMostTableBytes) : loaded;
}

std::vector<std::string> CodeObjects::names_of(std::span<const uint64_t> descriptors) {
  const std::map<uint64_t, uint64_t> links = walk();
  std::vector<size_t> order(descriptors.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](size_t index) { return descriptors[index]; });

  std::vector<std::string> names(descriptors.size());
  auto current = links.end();
  std::string uri;
  Symbols symbols;
  size_t bytes = 0;
  for (const size_t index : order) {
    const uint64_t descriptor = descriptors[index];
    const auto above = links.upper_bound(descriptor);
    if (above == links.begin()) {
      if (links.empty()) names[index] = kernel_name(memory_, descriptor);
      continue;
    }
    const auto [base, link] = *std::prev(above);
    if (std::exchange(current, std::prev(above)) != std::prev(above)) {
      if (bytes > kMostBytesAtOnce) break;
      uri = uri_at(link, base);
      symbols = symbols_of(base, uri);
      bytes += symbols.bytes();
    }
    names[index] = symbols.kernel_at(descriptor - base);
    if (names[index].empty()) continue;
    Named& named = named_.try_emplace(base, Named{link, uri}).first->second;
    named.descriptors.push_back(descriptor);
  }
  return names;
}

std::vector<uint64_t> CodeObjects::take_unloaded() {
  std::vector<uint64_t> unloaded;
  std::erase_if(named_, [&](const auto& entry) {
    const auto& [base, named] = entry;
    if (uri_at(named.link, base) == named.uri || has_gone()) return false;
    unloaded.insert(unloaded.end(), named.descriptors.begin(), named.descriptors.end());
    return true;
  });
  return unloaded;
}

}  // namespace wavemeter::activity
