#include "schema/row_mapper.hpp"

#include "schema/row_copy.hpp"

namespace weir {

RowMapper::RowMapper(const RowLayout& from, RowLayout to,
                     const std::vector<std::optional<std::size_t>>& sources)
    : to_(std::move(to)), unmapped_row_(to_.size()) {
  const Value null;
  for (std::size_t i = 0; i < sources.size(); ++i) {
    const Column& column = to_[i];
    if (sources[i]) {
      add_moves(from[*sources[i]], column);
    } else {
      column.write(unmapped_row_.data(), column.not_null ? column.default_value : null);
    }
  }
}

void RowMapper::add_moves(const Column& from, const Column& to) {
  moves_.push_back({from.place, to.place, to.type.width()});
  for (std::size_t i = 0; i < to.members.size(); ++i) add_moves(from.members[i], to.members[i]);
}

std::byte* RowMapper::map(const std::byte* row, Arena& arena) const {
  std::byte* mapped = arena.allocate(to_.size());
  copy_words(mapped, unmapped_row_.data(), to_.size());
  for (const auto& [from, to, width] : moves_) {
    if (from.is_null(row)) {
      to.set_null(mapped, true);
    } else {
      copy_value(mapped + to.offset, row + from.offset, width);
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
