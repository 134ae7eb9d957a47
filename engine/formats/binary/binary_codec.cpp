#include "formats/binary/binary_codec.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "formats/utf8.hpp"
#include "schema/packed_list.hpp"
#include "weir/error.hpp"

namespace weir {
namespace {

static_assert(std::endian::native == std::endian::little, "values are copied as they lie in a row");

/// The stored code of a type is its index in this list, so new kinds may only be appended.
constexpr std::array kKinds{Type::Null,     Type::Bool,   Type::Int,    Type::Long,
                            Type::Decimal,  Type::Double, Type::String, Type::Timestamp,
                            Type::Interval, Type::Blob,   Type::Tuple,  Type::List};

// Saved state wraps a column's type in a few more levels than a user may nest.
constexpr std::size_t kMaxEncodedDepth = 2 * kMaxTypeDepth;

void require(bool holds, const char* fault) {
  if (!holds) throw Error(fault);
}

}  // namespace

void BinaryWriter::number(std::uint64_t value) {
  for (; value >= 0x80U; value >>= 7U) out_ += static_cast<char>(value | 0x80U);
  out_ += static_cast<char>(value);
}

void BinaryWriter::text(std::string_view bytes) {
  number(bytes.size());
  out_ += bytes;
}

void BinaryWriter::schema(const Schema& fields) {
  number(fields.size());
  for (const Field& field : fields) {
    text(field.name);
    number(std::ranges::find(kKinds, field.type.kind()) - kKinds.begin());
    if (field.type.is_nested()) schema(field.type.members());
    if (field.type != Type::Decimal) continue;
    number(field.type.precision());
    number(field.type.scale());
  }
}

void BinaryWriter::row(std::span<const Column> columns, RowRef row) {
  Buffer buffer(*this);
  buffer.row(columns, row);
  buffer.flush();
}

void BinaryWriter::Buffer::flush() { writer_.out_.append(bytes_.data(), std::exchange(size_, 0)); }

void BinaryWriter::Buffer::row(std::span<const Column> columns, RowRef row) {
  // The size of a shorter text takes one byte.
  constexpr std::size_t kLongText = 0x80;
  char* const first = bytes_.data();
  char* at = first + size_;
  const auto put = [&at](const void* bytes, std::size_t size) {
    std::memcpy(at, bytes, size);
    at += size;
  };
  for (const Column& column : columns) {
    if (at > first + (bytes_.size() - kLongText - 1)) [[unlikely]] {
      size_ = at - first;
      flush();
      at = first;
    }
    const Type::Kind kind = column.type.kind();
    const std::byte* const value = row.bytes + column.place.offset;
    const bool has_value = !column.place.is_null(row.bytes);
    *at++ = has_value ? '\1' : '\0';
    if (!has_value) continue;
    if (kind == Type::Long || kind == Type::Double || kind == Type::Timestamp) {
      put(value, sizeof(std::int64_t));
    } else if (!column.type.is_bytes() && kind != Type::Tuple) {
      put(value, column.type.width());
    } else if (!column.type.is_nested() && row.text(column.place).size < kLongText) {
      const std::string_view text = row.text(column.place).view();
      *at++ = static_cast<char>(text.size());
      at += text.copy(at, text.size());
    } else {
      size_ = at - first;
      large_value(column, row);
      at = first + size_;
    }
  }
  size_ = at - first;
}

void BinaryWriter::Buffer::large_value(const Column& column, RowRef from) {
  if (column.type == Type::Tuple) return row(column.members, from);
  flush();
  if (!column.elements) return writer_.text(from.text(column.place).view());
  // The state of an aggregate that has no list yet holds zero bytes. It is written as an empty list.
  if (from.text(column.place).size == 0) return writer_.number(0);
  const ListElements elements(*column.elements, from.text(column.place).data);
  writer_.number(elements.size());
  for (std::size_t i = 0; i < elements.size(); ++i) row(column.elements->columns(), elements[i]);
}

std::string_view BinaryReader::take(std::uint64_t size) {
  require(size <= rest_.size(), "it is cut short");
  const std::string_view taken = rest_.substr(0, size);
  rest_.remove_prefix(size);
  return taken;
}

std::uint64_t BinaryReader::number() {
  std::uint64_t value = 0;
  for (unsigned shift = 0;; shift += 7) {
    require(shift < 64, "a number is too long");
    const std::uint64_t byte = static_cast<unsigned char>(take(1).front());
    value |= (byte & 0x7FU) << shift;
    if (byte < 0x80U) return value;
  }
}

std::size_t BinaryReader::count() {
  const std::uint64_t items = number();
  require(items <= rest_.size(), "it is cut short");
  return items;
}

Schema BinaryReader::schema(std::size_t depth) {
  require(depth <= kMaxEncodedDepth, "a type is nested too deeply");
  Schema fields;
  for (std::size_t left = count(); left > 0; --left) {
    std::string name(text());
    require(writer_ == Writer::Own || is_utf8(name), "a name is not UTF-8");
    fields.push_back({std::move(name), type(depth)});
  }
  return fields;
}

Type BinaryReader::type(std::size_t depth) {
  const std::uint64_t code = number();
  require(code < kKinds.size(), "a type is unknown");
  if (kKinds[code] == Type::Tuple) return Type::tuple(schema(depth + 1));
  if (kKinds[code] == Type::List) {
    const Schema element = schema(depth + 1);
    require(element.size() == 1, "a list has several types");
    return Type::list(element.front().type);
  }
  if (kKinds[code] != Type::Decimal) return kKinds[code];
  const std::uint64_t precision = number();
  const std::uint64_t scale = number();
  require(precision >= 1 && precision <= kMaxDecimalDigits && scale <= precision, "a decimal type is wrong");
  return Type::decimal(static_cast<int>(precision), static_cast<int>(scale));
}

void BinaryReader::row(const std::vector<Column>& columns, std::byte* row, Arena& arena) {
  for (const Column& column : columns) {
    if (take(1).front() == '\0') {
      column.write(row, {});
    } else {
      column.place.set_null(row, false);
      value(column, row, arena);
      if (writer_ == Writer::Foreign) check(column, row);
    }
  }
}

void BinaryReader::value(const Column& column, std::byte* to, Arena& arena) {
  if (column.type == Type::Tuple) return row(column.members, to, arena);
  if (column.elements) return column.place.store(to, list(*column.elements, arena));
  if (column.type.is_bytes()) return column.place.store(to, Text::of(text()));
  const std::string_view bytes = take(column.type.width());
  if (column.type == Type::Bool) return column.place.store(to, bytes.front() != '\0');
  copy_value(to + column.place.offset, reinterpret_cast<const std::byte*>(bytes.data()), column.type.width());
}

void BinaryReader::check(const Column& column, const std::byte* row) {
  if (column.type == Type::String)
    require(is_utf8(column.place.load<Text>(row).view()), "a string is not UTF-8");
  if (column.type == Type::Decimal)
    require(has_at_most_digits(column.type.precision(), column.load_decimal(row)),
            "a decimal has too many digits");
}

Text BinaryReader::list(const RowLayout& elements, Arena& arena) {
  const std::size_t length = count();
  require(length * elements.size() <= kMaxListBytes, "a list is too large");
  std::byte* rows = arena.allocate(length * elements.size());
  for (std::size_t i = 0; i < length; ++i) row(elements.columns(), rows + i * elements.size(), arena);
  const auto packed = pack_list(elements, ElementRows{rows, elements.size()}, 0, length, arena);
  require(packed.has_value(), "a list is too large");
  return *packed;
}

}  // namespace weir
