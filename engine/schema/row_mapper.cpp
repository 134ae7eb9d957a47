#include "schema/row_mapper.hpp"

#include "schema/row_copy.hpp"

namespace weir {

RowMapper::RowMapper(const RowLayout& from, RowLayout to,
                     const std::vector<std::optional<std::size_t>>& sources)
    : to_(std::move(to)), unmapped_row_(to_.size()) {
  for (std::size_t i = 0; i < sources.size(); ++i) {
    const Column& column = to_[i];
    if (sources[i]) {
      moves_.push_back({from[*sources[i]].place, column.place, column.type.width()});
    } else if (column.not_null) {
      column.write(unmapped_row_.data(), column.default_value);
    } else {
      column.place.set_null(unmapped_row_.data(), true);
    }
  }
}

std::byte* RowMapper::map(const std::byte* row, Arena& arena) const {
  std::byte* mapped = arena.allocate(to_.size());
  copy_words(mapped, unmapped_row_.data(), to_.size());
  for (const auto& [from, to, width] : moves_) {
    if (from.is_null(row)) {
      to.set_null(mapped, true);
      continue;
    }
    switch (width) {
      case sizeof(std::byte): to.store(mapped, from.load<std::byte>(row)); break;
      case sizeof(std::int32_t): to.store(mapped, from.load<std::int32_t>(row)); break;
      case sizeof(std::int64_t): to.store(mapped, from.load<std::int64_t>(row)); break;
      default: to.store(mapped, from.load<Text>(row));
    }
  }
  keep_strings(to_, mapped, arena);
  return mapped;
}

std::vector<std::optional<std::size_t>> same_columns(std::size_t count) {
  std::vector<std::optional<std::size_t>> sources(count);
  for (std::size_t i = 0; i < count; ++i) sources[i] = i;
  return sources;
}

}  // namespace weir
