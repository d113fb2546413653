#include "config/suggestions.h"

#include <algorithm>
#include <vector>

#include "base/text.h"

namespace wavemeter::config {
namespace {

constexpr size_t kMaxSuggestions = 3;
constexpr size_t kLongestWord = 100;

// Insertions, deletions, replacements and swaps of neighbours.
size_t edit_distance(std::string_view from, std::string_view to) {
  const size_t width = to.size() + 1;
  std::vector<size_t> table((from.size() + 1) * width);
  const auto cost = [&](size_t i, size_t j) -> size_t& { return table[i * width + j]; };
  for (size_t i = 0; i <= from.size(); ++i) {
    for (size_t j = 0; j <= to.size(); ++j) {
      if (i == 0 || j == 0) {
        cost(i, j) = i + j;
        continue;
      }
      cost(i, j) =
          std::min({cost(i - 1, j) + 1, cost(i, j - 1) + 1, cost(i - 1, j - 1) + (from[i - 1] != to[j - 1] ? 1 : 0)});
      if (i > 1 && j > 1 && from[i - 1] == to[j - 2] && from[i - 2] == to[j - 1]) {
        cost(i, j) = std::min(cost(i, j), cost(i - 2, j - 2) + 1);
      }
    }
  }
  return cost(from.size(), to.size());
}

}  // namespace

std::string suggest(std::string_view word, std::span<const std::string> candidates) {
  if (word.size() > kLongestWord) return {};
  const std::string lower = to_lower(word);
  const size_t tolerance = std::max<size_t>(1, lower.size() / 3);
  std::vector<std::pair<size_t, std::string>> near;
  for (const std::string& candidate : candidates) {
    const std::string other = to_lower(candidate);
    const size_t distance = edit_distance(lower, other);
    const bool is_part = lower.size() >= 3 && other.find(lower) != std::string::npos;
    if (distance <= tolerance || is_part) near.emplace_back(distance, candidate);
  }
  std::ranges::sort(near);
  near.erase(std::unique(near.begin(), near.end()), near.end());
  std::vector<std::string> best;
  for (const auto& [distance, candidate] : near) {
    if (best.size() < kMaxSuggestions && distance <= near.front().first + 1) best.push_back(candidate);
  }
  return best.empty() ? "" : "did you mean " + list_words(best) + "?";
}

std::string list_words(std::span<const std::string> words, std::string_view conjunction) {
  std::string text;
  for (size_t i = 0; i < words.size(); ++i) {
    if (i > 0) text += i + 1 < words.size() ? ", " : " " + std::string(conjunction) + " ";
    text += words[i];
  }
  return text;
}

}  // namespace wavemeter::config
