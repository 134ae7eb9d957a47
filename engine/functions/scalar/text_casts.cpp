#include "functions/scalar/text_casts.hpp"

#include <array>
#include <bit>
#include <cstring>

#include <fmt/core.h>

#include "base/text.hpp"
#include "formats/value/decimal_text.hpp"
#include "formats/value/interval_text.hpp"
#include "formats/value/value_text.hpp"
#include "functions/declare_function.hpp"
#include "functions/helpers/casts.hpp"
#include "functions/scalar/json_text.hpp"
#include "schema/row_copy.hpp"

namespace weir {
namespace {

using namespace declaring;

constexpr std::size_t kDateSize = String("yyyy-mm-dd").size();

// The date and the time of day are taken as they are written, whatever UTC offset follows.
std::optional<Timestamp> written_date(CallSite& /*call*/, String text) {
  text = trimmed(text);
  const auto date = parse_iso_time(text) ? parse_iso_time(text.substr(0, kDateSize)) : std::nullopt;
  return date ? std::optional(Timestamp(Interval(*date))) : std::nullopt;
}

std::optional<Interval> written_time(CallSite& /*call*/, String text) {
  text = trimmed(text);
  if (text.size() > kDateSize && parse_iso_time(text)) {
    text.remove_prefix(kDateSize + 1);
    text = text.substr(0, text.find_first_of("Zz+-"));
  }
  const auto time = parse_time_of_day(text);
  return time ? std::optional(Interval(*time)) : std::nullopt;
}

std::optional<String> if_json(CallSite& /*call*/, String text) {
  return try_parse_json_text(text) != nullptr ? std::optional(text) : std::nullopt;
}

std::optional<Element> nested_from_json(CallSite& call, String text) {
  const RowLayout& layout = call.result().layout;
  const auto value = parse_value(trimmed(text), layout[0].type);
  if (!value || is_null(*value)) return std::nullopt;
  std::byte* row = call.context().arena.allocate(layout.size());
  std::memset(row, 0, layout.size());
  layout[0].write(row, *value);
  keep_strings(layout, row, call.context().arena);
  return Element{row};
}

void append_single_quoted(std::string& out, String text) {
  out += '\'';
  for (const char c : text) out.append(c == '\'' || c == '\\' ? "\\" : "") += c;
  out += '\'';
}

// Text is quoted only if it could otherwise be mistaken for something else.
void append_plain_member(std::string& out, String text) {
  if (text.empty() || trimmed(text) != text || equal_ignoring_case(text, "null") ||
      text.find_first_of("\"'()[]{},:=") != String::npos)
    return append_single_quoted(out, text);
  out += text;
}

/// Writes a tuple or a list as DuckDB does: `{'side': buy, 'sizes': [1, NULL]}`.
class NestedTextWriter {
 public:
  explicit NestedTextWriter(KernelContext& context) : context_(context) {}

  const std::string& text() const { return out_; }

  void write(const Column& column, RowRef row) {
    if (column.place.is_null(row.bytes)) {
      out_ += "NULL";
    } else if (column.type == Type::List) {
      write_list(*column.elements, row.text(column.place).data);
    } else if (column.type == Type::Tuple) {
      write_tuple(column.members, row);
    } else if (column.type == Type::Decimal) {
      append_decimal(out_, column.load_decimal(row.bytes), column.type.scale());
    } else {
      append_plain_member(out_, plain_text(column, row));
    }
    check_text_size(out_.size());
  }

 private:
  void write_list(const RowLayout& layout, const char* list) {
    const ListElements elements(layout, list);
    out_ += '[';
    for (std::size_t i = 0; i < elements.size(); ++i) {
      if (i != 0) out_ += ", ";
      write(layout[0], elements[i]);
    }
    out_ += ']';
  }

  void write_tuple(const std::vector<Column>& members, RowRef row) {
    const bool has_names = !members.front().name.empty();
    out_ += has_names ? '{' : '(';
    for (const Column& member : members) {
      if (&member != members.data()) out_ += ", ";
      if (has_names) {
        append_single_quoted(out_, member.name);
        out_ += ": ";
      }
      write(member, row);
    }
    out_ += has_names ? '}' : ')';
  }

  String plain_text(const Column& column, RowRef row) {
    if (column.type == Type::String) return row.text(column.place).view();
    const Value value = column.read(row);
    if (const auto* bytes = std::get_if<std::string>(&value)) {
      helpers::blob_to_text(&context_, bytes->data(), bytes->size());
    } else {
      const auto* real = std::get_if<double>(&value);
      helpers::cast_to_text(&context_, real != nullptr ? std::bit_cast<Long>(*real) : std::get<Long>(value),
                            column.type.kind());
    }
    return context_.text_result.view();
  }

  KernelContext& context_;
  std::string out_;
};

std::optional<String> nested_as_text(CallSite& call, Element value) {
  if (call.arguments()[0].is_null()) return std::nullopt;
  NestedTextWriter writer(call.context());
  writer.write(call.arguments()[0].layout[0], value.row);
  return call.context().arena.copy(writer.text());
}

/// Returns the overloads for CAST and for TRY_CAST.
template <auto kRead>
std::array<Overload, 2> reading_text() {
  return {cpp([](CallSite& call, String text) {
            if (const auto value = kRead(call, text)) return *value;
            throw Error(fmt::format("'{}' cannot be cast", excerpt(text)));
          }),
          cpp(kRead)};
}

}  // namespace

const Overload& overload_of(TextCast cast, bool is_try) {
  static const std::array<std::array<Overload, 2>, 5> in_order_of_enum{
      reading_text<written_date>(),
      reading_text<written_time>(),
      reading_text<if_json>(),
      reading_text<nested_from_json>(),
      {cpp(nested_as_text), cpp(nested_as_text)}};
  return in_order_of_enum.at(static_cast<std::size_t>(cast))[is_try ? 1 : 0];
}

}  // namespace weir
