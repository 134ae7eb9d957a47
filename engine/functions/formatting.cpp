#include "functions/formatting.hpp"

#include <algorithm>

#include <fmt/args.h>
#include <fmt/printf.h>

#include "base/text.hpp"
#include "formats/utf8.hpp"

namespace weir {
namespace {

constexpr std::size_t kMostDigitsOfWidth = 4;

// A field begins with `opening`, and ends before one of `closings`. Its width must be written out, and small.
void check_widths(std::string_view format, char opening, std::string_view closings, char given_width) {
  for (std::size_t at = format.find(opening); at != std::string_view::npos;
       at = format.find(opening, at + 1)) {
    if (format.substr(++at).starts_with(opening)) continue;
    std::size_t digits = 0;
    for (; at < format.size() && closings.find(format[at]) == std::string_view::npos; ++at) {
      digits = is_digit(format[at]) ? digits + 1 : 0;
      if (digits > kMostDigitsOfWidth || format[at] == given_width)
        throw Error("a width or a precision must be written in the format, and be at most 9999");
    }
  }
}

template <class Context, class Write>
std::optional<std::string_view> formatted(Call& call, FormattedValues values, const Write& write) {
  if (std::ranges::any_of(values.cells, &Call::Cell::is_null)) return std::nullopt;
  fmt::dynamic_format_arg_store<Context> store;
  for (const Call::Cell& cell : values.cells) {
    if (cell.layout[0].type == Type::Long) {
      store.push_back(cell.load<std::int64_t>());
    } else if (cell.layout[0].type == Type::Double) {
      store.push_back(cell.load<double>());
    } else {
      store.push_back(cell.load<Text>().view());
    }
  }
  std::string& text = call.new_text();
  try {
    append_as_utf8(text, write(store));
  } catch (const fmt::format_error& error) {
    throw Error(fmt::format("the format does not fit its values ({})", error.what()));
  }
  return text;
}

}  // namespace

std::optional<std::string_view> format_with_braces(Call& call, std::string_view format,
                                                   FormattedValues values) {
  check_widths(format, '{', "}", '{');
  return formatted<fmt::format_context>(call, values,
                                        [&](const auto& store) { return fmt::vformat(format, store); });
}

std::optional<std::string_view> format_like_printf(Call& call, std::string_view format,
                                                   FormattedValues values) {
  check_widths(format, '%', "diuoxXfFeEgGaAcsp", '*');
  return formatted<fmt::printf_context>(call, values, [&](const auto& store) {
    return fmt::vsprintf(fmt::string_view(format), fmt::printf_args(store));
  });
}

}  // namespace weir
