#include "functions/scalar/formatting.hpp"

#include <algorithm>
#include <locale>

#include <fmt/printf.h>

#include "base/text.hpp"
#include "formats/utf8.hpp"
#include "formats/value/value_text.hpp"

namespace weir {
namespace {

using String = std::string_view;

constexpr std::size_t kMaxWidthDigits = 4;
constexpr const char* kBadWidth = "a width or a precision must be written in the format, and be at most 9999";

struct Thousands final : std::numpunct<char> {
  std::string do_grouping() const override { return "\3"; }
};

void check_widths(String field) {
  std::size_t digits = 0;
  for (const char c : field) {
    digits = is_digit(c) ? digits + 1 : 0;
    if (digits > kMaxWidthDigits || c == '{') throw Error(kBadWidth);
  }
}

template <class Write>
std::string format_cell(const CallSite::Cell& cell, const Write& write) {
  if (cell.layout[0].type == Type::Long) return write(cell.load<std::int64_t>());
  return cell.layout[0].type == Type::Double ? write(cell.load<double>()) : write(cell.load<Text>().view());
}

// A comma asks for thousands separators, which fmt expects as an L before the type.
std::string format_brace_field(std::string field, const CallSite::Cell& cell) {
  static const std::locale with_thousands(std::locale::classic(), new Thousands);
  if (const std::size_t comma = field.rfind(',');
      comma != String::npos && field.find_first_of("<^>", comma) == String::npos) {
    field.erase(comma, 1);
    field.insert(field.size() - (!field.empty() && !is_digit(field.back()) ? 1 : 0), 1, 'L');
  }
  std::string text = format_cell(cell, [&](auto value) {
    return fmt::format(with_thousands, fmt::runtime(fmt::format("{{:{}}}", field)), value);
  });
  const bool is_whole_double =
      cell.layout[0].type == Type::Double && text.find_first_of(".en") == String::npos;
  return field.empty() && is_whole_double ? text + ".0" : text;
}

std::string format_printf_field(std::string field, const CallSite::Cell& cell) {
  if (field.find('*') != String::npos) throw Error(kBadWidth);
  if (field.find(',') == String::npos)
    return format_cell(cell, [&](auto value) { return fmt::sprintf(fmt::format("%{}", field), value); });
  std::ranges::replace(field, '-', '<');
  std::ranges::replace(field, 'i', 'd');
  std::erase(field, ',');
  return format_brace_field(field + ',', cell);
}

/// Scans a format string: copies its literal text to the result, and fills each field with a value.
class Formatter {
 public:
  Formatter(CallSite& call, String format, FormattedValues values)
      : rest_(format), text_(call.new_text()), cells_(values.cells) {}

  /// Returns the next field: the text after the first character of `marks`, up to and including one of
  /// `closings`. A doubled mark is literal text.
  std::optional<String> next_field(String marks, String closings) {
    while (!rest_.empty()) {
      text_ += take(rest_.find_first_of(marks));
      const String mark = take(1);
      if (rest_.starts_with(mark)) {
        text_ += take(1);
      } else if (const std::size_t end = rest_.find_first_of(closings);
                 mark.front() == marks.front() && end != String::npos) {
        return take(end + 1);
      } else {
        throw fmt::format_error("a field is not complete");
      }
    }
    return std::nullopt;
  }

  /// Appends the value at `position`, or the next value if there is no position.
  template <class Write>
  void write(std::optional<std::int64_t> position, String field, const Write& write_value) {
    check_widths(field);
    const auto index = static_cast<std::size_t>(position ? *position : next_++);
    if (index >= cells_.size()) throw fmt::format_error("a field has no value");
    append_as_utf8(text_, write_value(std::string(field), cells_[index]));
    check_text_size(text_.size());
  }

  String text() const { return text_; }

 private:
  String take(std::size_t size) {
    const String taken = rest_.substr(0, size);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  String rest_;
  std::string& text_;
  std::span<const CallSite::Cell> cells_;
  std::int64_t next_ = 0;
};

template <class Write>
std::optional<String> formatted(CallSite& call, String format, FormattedValues values, const Write& write) {
  if (std::ranges::any_of(values.cells, &CallSite::Cell::is_null)) return std::nullopt;
  Formatter formatter(call, format, values);
  try {
    write(formatter);
  } catch (const fmt::format_error& error) {
    throw Error(fmt::format("the format does not fit its values ({})", error.what()));
  }
  return formatter.text();
}

}  // namespace

std::optional<String> format_with_braces(CallSite& call, String format, FormattedValues values) {
  return formatted(call, format, values, [](Formatter& formatter) {
    while (auto field = formatter.next_field("{}", "}")) {
      field->remove_suffix(1);
      const String name = field->substr(0, field->find(':'));
      formatter.write(name.empty() ? std::nullopt : std::optional(parse_long(name).value_or(-1)),
                      field->substr(std::min(name.size() + 1, field->size())), format_brace_field);
    }
  });
}

std::optional<String> format_like_printf(CallSite& call, String format, FormattedValues values) {
  return formatted(call, format, values, [](Formatter& formatter) {
    while (const auto field = formatter.next_field("%", "diuoxXfFeEgGaAcsp")) {
      const std::size_t dollar = field->rfind('$');
      const auto number = dollar == String::npos
                              ? std::nullopt
                              : std::optional(parse_long(field->substr(0, dollar)).value_or(0));
      formatter.write(number ? std::optional(std::max<std::int64_t>(*number, 0) - 1) : std::nullopt,
                      field->substr(dollar + 1), format_printf_field);
    }
  });
}

}  // namespace weir
