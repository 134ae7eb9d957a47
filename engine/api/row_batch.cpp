// Implements the members of weir::RowBatch that convert a host program's structs and Rows.

#include "api/row_data.hpp"
#include "api/stream_matching.hpp"
#include "runtime/channel/batch_state.hpp"
#include "schema/row_copy.hpp"
#include "weir/error.hpp"

namespace weir {

namespace {

constexpr const char* kBatchOwner = "the batch";

}  // namespace

Row RowBatch::new_row() const { return detail::RowData::row(state_->layout); }

const std::shared_ptr<void>* RowBatch::matched_members(std::type_index type, Use use) const {
  const BatchState::Match& match = use == Use::Read ? state_->reader : state_->writer;
  return match.type == type && match.members.use_count() == 1 ? &match.members : nullptr;
}

const std::shared_ptr<void>& RowBatch::match(std::type_index type, Use use, detail::MatchTarget target,
                                             std::shared_ptr<void> members) const {
  BatchState& state = *state_;
  if (use == Use::Read) {
    match_reader(target, *state.layout, state.layout, kBatchOwner);
    state.reader = {type, std::move(members)};
    return state.reader.members;
  }
  const auto match = match_writer(target, *state.layout, state.layout, kBatchOwner, detail::StructUse::Push);
  state.blank_row.resize(state.layout->size());
  match.write_blank_row(*state.layout, state.blank_row.data());
  state.lists = match.lists;
  state.writer = {type, std::move(members)};
  return state.writer.members;
}

const std::byte* RowBatch::next_row(std::size_t& cursor) const {
  for (const std::span entries = BatchState::entries_of(*this); cursor < entries.size();) {
    const InputRow& entry = entries[cursor++];
    if (!entry.is_control_message && entry.rejection == nullptr) return entry.row;
  }
  return nullptr;
}

void RowBatch::refuse_null(detail::StructShape shape, const detail::Place& place) {
  throw Error(detail::null_member_message(shape, place));
}

void RowBatch::add_row(const detail::RowFiller& filler) {
  const BatchState& state = *state_;
  Arena& arena = state.batch->arena();
  std::byte* row = arena.allocate(state.blank_row.size());
  copy_words(row, state.blank_row.data(), state.blank_row.size());
  filler.write(filler, row);
  keep_strings(*state.layout, row, arena);
  if (state.lists) state.lists->reset();
  add_unchecked(*this, row);
}

void detail::check_is_pushable(const RowBatch& rows) {
  for (const InputRow& entry : BatchState::entries_of(rows)) {
    if (entry.is_control_message || entry.rejection != nullptr)
      throw Error("a batch that is pushed can have only rows: rejects and offsets are for sources");
  }
}

}  // namespace weir
