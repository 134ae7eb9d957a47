// Converts the rows of a shared table to and from the bytes that Redis keeps.
#pragma once

#include <span>
#include <string>

#include "base/memory/arena.hpp"
#include "schema/row_layout.hpp"

namespace weir::net {

class RedisRowCodec {
 public:
  /// The layout must outlive the codec. `description` names the table in errors.
  RedisRowCodec(const RowLayout& layout, std::span<const std::size_t> key, std::string description);

  /// The columns, their types and the primary key, as text.
  std::string schema() const;
  std::string key_of(const std::byte* row) const;
  std::string bytes_of(const std::byte* row) const;
  /// Returns a row that lives wholly in the arena. Throws an Error if the bytes are damaged.
  const std::byte* decoded(std::string_view bytes, Arena& arena) const;

 private:
  const RowLayout& layout_;
  std::vector<Column> key_columns_;
  std::string description_;
};

}  // namespace weir::net
