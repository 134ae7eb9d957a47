// What lies behind a weir::RowBatch, the public handle to a Batch.
#pragma once

#include <memory>
#include <span>
#include <typeindex>

#include "runtime/channel/batch.hpp"
#include "weir/row_batch.hpp"

namespace weir {

struct detail::BatchState {
  /// A struct type, or Row, as it was last matched to the columns.
  struct Match {
    std::type_index type = typeid(void);
    std::shared_ptr<void> members = {};
  };

  /// Returns a handle that `point` must be called on before any other use. `source` is the name that rejected
  /// rows show. `time_column` is set only for the rows of an input, whose TIME column is NOT NULL in
  /// `layout`.
  static RowBatch handle(RowLayout layout, std::optional<std::size_t> time_column = {},
                         std::string source = {});
  /// Returns a handle that owns an empty batch.
  static RowBatch owning(std::shared_ptr<const RowLayout> layout);
  static BatchState& of(const RowBatch& rows) { return *rows.state_; }
  static std::span<const InputRow> entries_of(const RowBatch& rows);

  std::shared_ptr<const RowLayout> layout;
  Schema schema;
  std::optional<Place> time;
  std::string source;

  Batch* batch = nullptr;
  std::unique_ptr<Batch> own_batch = {};
  Nanos watermark = kNoTime;

  Match reader = {};
  Match writer = {};
  /// For the writer: a row with the defaults of the columns that it lacks, and the arena in which it packs
  /// lists.
  std::vector<std::byte> blank_row = {};
  std::shared_ptr<Arena> lists = {};
};

using detail::BatchState;

/// Makes the handle refer to `batch`, and returns the handle.
inline RowBatch& point(RowBatch& rows, Batch& batch) {
  BatchState::of(rows).batch = &batch;
  return rows;
}

inline Batch& batch_of(const RowBatch& rows) { return *BatchState::of(rows).batch; }

/// Adds a row that lies in the batch's arena, and may break constraints.
inline void add_unchecked(RowBatch& rows, const std::byte* row) {
  const BatchState& state = BatchState::of(rows);
  const bool has_time = state.time && !state.time->is_null(row);
  state.batch->add({.row = row,
                    .time = has_time ? state.time->load<Nanos>(row) : kNoTime,
                    .check = ConstraintCheck::Required});
}

/// Adds a rejected row that is all NULL.
void add_unreadable(Batch& batch, const RowLayout& layout, const RowOrigin& origin, std::string_view message);

}  // namespace weir
