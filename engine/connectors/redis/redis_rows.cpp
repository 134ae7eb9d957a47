#include "connectors/redis/redis_rows.hpp"

#include <cmath>
#include <limits>

#include <fmt/core.h>

#include "base/text.hpp"
#include "formats/binary/binary_codec.hpp"
#include "weir/error.hpp"

namespace weir::net {

RedisRowCodec::RedisRowCodec(const RowLayout& layout, std::span<const std::size_t> key,
                             std::string description)
    : layout_(layout), description_(std::move(description)) {
  for (const std::size_t column : key) key_columns_.push_back(layout[column]);
}

std::string RedisRowCodec::schema() const {
  std::vector<std::string> columns;
  for (const Column& column : layout_.columns())
    columns.push_back(
        fmt::format("{} {}{}", column.name, column.type.name(), column.not_null ? " NOT NULL" : ""));
  std::vector<std::string> names;
  for (const Column& column : key_columns_) names.push_back(column.name);
  return fmt::format("({}, PRIMARY KEY ({}))", joined(columns), joined(names));
}

// Zeros of both signs are one key, and so are all NaNs.
std::string RedisRowCodec::key_of(const std::byte* row) const {
  std::vector<std::byte> copy(row, row + layout_.size());
  for (const Column& part : layout_.parts()) {
    if (part.type != Type::Double) continue;
    const auto number = part.place.load<double>(row);
    part.place.store(copy.data(),
                     std::isnan(number) ? std::numeric_limits<double>::quiet_NaN() : number + 0.0);
  }
  std::string key;
  BinaryWriter(key).row(key_columns_, copy.data());
  return key;
}

std::string RedisRowCodec::bytes_of(const std::byte* row) const {
  std::string bytes;
  BinaryWriter(bytes).row(layout_.columns(), row);
  return bytes;
}

const std::byte* RedisRowCodec::decoded(std::string_view bytes, Arena& arena) const {
  std::byte* row = arena.allocate(layout_.size());
  try {
    BinaryReader(arena.copy(bytes), BinaryReader::Writer::Foreign).row(layout_.columns(), row, arena);
  } catch (const Error& error) {
    throw Error(fmt::format("{} has a damaged row: {}", description_, error.what()));
  }
  return row;
}

}  // namespace weir::net
