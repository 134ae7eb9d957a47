#include "runtime/durability/row_difference.hpp"

#include <algorithm>
#include <tuple>
#include <vector>

namespace weir {

void RowDifference::add(Side side, std::string line, Nanos time) {
  const std::uint64_t number = lines_[static_cast<int>(side)]++;
  const auto found = unmatched_.try_emplace(std::move(line), Unmatched{side, {}}).first;
  Unmatched& earlier = found->second;
  if (earlier.side == side) {
    earlier.numbers.emplace_back(number, time);
    ++only_in_[static_cast<int>(side)];
    return;
  }
  earlier.numbers.pop_front();
  --only_in_[static_cast<int>(earlier.side)];
  if (earlier.numbers.empty()) unmatched_.erase(found);
}

Nanos RowDifference::first_time() const {
  Nanos first = kEndOfTime;
  for (const auto& [text, unmatched] : unmatched_) first = std::min(first, unmatched.numbers.front().second);
  return first;
}

// Sorts the lines by how many matched lines precede each in its run, and then by its place among the
// unmatched lines at that point. This interleaves the two sides.
std::string RowDifference::text() const {
  struct Line {
    Side side;
    std::uint64_t number;
    const std::string* text;
    std::uint64_t matched_before = 0;
    std::uint64_t place = 0;
  };
  std::vector<Line> lines;
  for (const auto& [text, unmatched] : unmatched_) {
    for (const auto& [number, time] : unmatched.numbers) lines.push_back({unmatched.side, number, &text});
  }
  std::ranges::sort(lines, {}, [](const Line& line) { return std::pair(line.side, line.number); });
  for (std::size_t i = 0; i < lines.size(); ++i) {
    Line& line = lines[i];
    line.matched_before = line.number - (line.side == Side::Recorded ? i : i - only_in(Side::Recorded));
    if (i > 0 && lines[i - 1].side == line.side && lines[i - 1].matched_before == line.matched_before)
      line.place = lines[i - 1].place + 1;
  }
  std::ranges::sort(lines, {},
                    [](const Line& line) { return std::tuple(line.matched_before, line.place, line.side); });
  std::string text;
  for (const Line& line : lines) text.append(line.side == Side::Recorded ? "- " : "+ ").append(*line.text);
  return text;
}

}  // namespace weir
