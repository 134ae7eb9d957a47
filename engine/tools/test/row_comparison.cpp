#include "tools/test/row_comparison.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "base/text.hpp"
#include "formats/value/value_text.hpp"
#include "schema/packed_list.hpp"

namespace weir::tools {
namespace {

constexpr double kTolerance = 1e-12;
constexpr std::size_t kMaxRowsShown = 40;

using Row = std::vector<Value>;

Row elements_of(const Type& list, const Value& value) {
  const RowLayout layout(list.members());
  const ListElements elements(layout, std::get<std::string>(value).data());
  Row values;
  for (std::size_t i = 0; i < elements.size(); ++i) values.push_back(layout[0].read(elements[i]));
  return values;
}

bool have_alike_values(const Schema& columns, const Row& a, const Row& b);

bool is_alike(const Type& type, const Value& a, const Value& b) {
  if (is_null(a) || is_null(b)) return is_null(a) && is_null(b);
  if (type == Type::Tuple)
    return have_alike_values(type.members(), std::get<TupleValue>(a).members,
                             std::get<TupleValue>(b).members);
  if (type == Type::List) {
    return std::ranges::equal(elements_of(type, a), elements_of(type, b),
                              [&](const Value& x, const Value& y) { return is_alike(type.element(), x, y); });
  }
  if (a == b || type != Type::Double) return a == b;
  const double x = std::get<double>(a);
  const double y = std::get<double>(b);
  if (!std::isfinite(x) || !std::isfinite(y)) return std::isnan(x) && std::isnan(y);
  return std::abs(x - y) <= kTolerance * (x == 0 || y == 0 ? 1 : std::min(std::abs(x), std::abs(y)));
}

bool have_alike_values(const Schema& columns, const Row& a, const Row& b) {
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (!is_alike(columns[i].type, a[i], b[i])) return false;
  }
  return true;
}

std::string text_of(const Type& type, const Value& value) {
  if (is_null(value)) return "NULL";
  const RowLayout layout({{"", type}});
  std::vector<std::byte> row(layout.size());
  layout[0].write(row.data(), value);
  std::string text;
  append_column(text, layout[0], row.data());
  return type == Type::String ? fmt::format("'{}'", printable(text)) : text;
}

/// Returns a title line, a line of column names, and a line for each row shown, all padded to the same width.
std::vector<std::string> aligned(std::string_view title, const Schema& columns, const ValueRows& rows,
                                 std::size_t first, std::size_t count) {
  std::vector<std::string> lines(1 + count);
  const auto pad = [&] {
    std::size_t width = 0;
    for (const std::string& line : lines) width = std::max(width, characters_in(line));
    for (std::string& line : lines) line.append(width - characters_in(line), ' ');
  };
  for (std::size_t column = 0; column < columns.size(); ++column) {
    const std::string gap(column == 0 ? 0 : 2, ' ');
    lines[0] += gap + printable(columns[column].name);
    for (std::size_t i = 0; i < count && first + i < rows.size(); ++i)
      lines[1 + i] += gap + text_of(columns[column].type, rows[first + i][column]);
    pad();
  }
  lines.insert(lines.begin(), fmt::format("{} {}", title, counted(rows.size(), "row")));
  pad();
  return lines;
}

}  // namespace

bool are_alike(const Schema& columns, const ValueRows& expected, const ValueRows& actual) {
  return std::ranges::equal(expected, actual,
                            [&](const Row& a, const Row& b) { return have_alike_values(columns, a, b); });
}

std::string side_by_side(const Schema& columns, const ValueRows& expected, const ValueRows& actual) {
  const auto differs = [&](std::size_t row) {
    return row >= expected.size() || row >= actual.size() ||
           !have_alike_values(columns, expected[row], actual[row]);
  };
  std::size_t first = 0;
  while (!differs(first)) ++first;
  first = first < kMaxRowsShown / 2 ? 0 : first;
  const std::size_t rest = std::max(expected.size(), actual.size()) - first;
  const std::size_t count = std::min(rest, kMaxRowsShown);
  const std::vector<std::string> left = aligned("expected", columns, expected, first, count);
  const std::vector<std::string> right = aligned("got", columns, actual, first, count);
  std::string text;
  for (std::size_t i = 0; i < left.size(); ++i) {
    if (i == 2 && first != 0) text += fmt::format("    ({} that agree)\n", counted(first, "row"));
    const std::string line =
        fmt::format("  {} {} | {}", i >= 2 && differs(first + i - 2) ? '!' : ' ', left[i], right[i]);
    text += line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
  }
  return rest > count ? text + fmt::format("    ({} more)\n", with_thousands(rest - count)) : text;
}

}  // namespace weir::tools
