#include "runtime/channel/batch_state.hpp"

#include <algorithm>

#include "formats/utf8.hpp"
#include "runtime/channel/channel.hpp"

namespace weir {

RowBatch BatchState::handle(RowLayout layout, std::optional<std::size_t> time_column, std::string source) {
  const auto time = time_column ? std::optional(layout.parts()[*time_column].place) : std::nullopt;
  Schema schema = layout.schema();
  return RowBatch(std::make_shared<BatchState>(BatchState{
      std::make_shared<const RowLayout>(std::move(layout)), std::move(schema), time, std::move(source)}));
}

RowBatch BatchState::owning(std::shared_ptr<const RowLayout> layout) {
  const auto state = std::make_shared<BatchState>();
  state->schema = layout->schema();
  state->layout = std::move(layout);
  state->own_batch = std::make_unique<Batch>(ChannelSize{}.batch_rows);
  state->batch = state->own_batch.get();
  return RowBatch(state);
}

std::span<const InputRow> BatchState::entries_of(const RowBatch& rows) {
  const std::span all(rows.state_->batch->entries());
  const std::size_t first = std::min(rows.first_, all.size());
  return all.subspan(first, std::min(rows.count_, all.size() - first));
}

void add_unreadable(Batch& batch, const RowLayout& layout, const RowOrigin& origin,
                    std::string_view message) {
  std::byte* row = batch.arena().allocate(layout.size());
  for (const Column& column : layout.columns()) column.write(row, {});
  batch.add({.row = row,
             .origin = batch.keep(RowOrigin{as_utf8(origin.source), as_utf8(origin.raw)}),
             .rejection = batch.keep(Rejection{RejectCode::Unreadable, as_utf8(message)})});
}

// The members of RowBatch that depend on a host program's types are in api/row_batch.cpp.

const Schema& RowBatch::schema() const { return state_->schema; }

std::size_t RowBatch::size() const {
  return std::min(BatchState::entries_of(*this).size(), state_->batch->rows());
}

bool RowBatch::is_full() const { return state_->batch->is_full(); }

void RowBatch::clear() { state_->batch->clear(); }

RowBatch RowBatch::slice(std::size_t first, std::size_t count) const {
  RowBatch part = *this;
  first = std::min(first, size());
  part.first_ += first;
  part.count_ = std::min(count, size() - first);
  return part;
}

void RowBatch::reject(std::string_view message, std::string_view raw) {
  add_unreadable(*state_->batch, *state_->layout, {state_->source, raw}, message);
}

void RowBatch::set_offset(std::string_view offset) {
  state_->batch->add_control_message({.kind = ControlMessage::Kind::Offset, .text = offset});
}

void RowBatch::start_part(std::string_view part, std::string_view offset,
                          std::optional<std::uint64_t> repeats) {
  state_->batch->add_control_message(
      {.kind = repeats ? ControlMessage::Kind::Restart : ControlMessage::Kind::Start,
       .text = offset,
       .part = part,
       .repeats = repeats.value_or(0)});
}

void RowBatch::set_watermark(Timestamp time) { state_->watermark = time.time_since_epoch().count(); }

}  // namespace weir
