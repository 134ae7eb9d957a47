#include "runtime/admission/deduplicator.hpp"

#include "base/assert.hpp"

namespace weir {

const journal::Mark& Deduplicator::mark() const {
  if (journal_ == nullptr) return own_mark_;
  return changed_ != nullptr && changed_in_commit_ == journal_->commits() ? *changed_ : journal_->mark(name_);
}

journal::Mark& Deduplicator::changed_mark() {
  if (journal_ == nullptr) return own_mark_;
  if (changed_ == nullptr || changed_in_commit_ != journal_->commits())
    changed_ = &journal_->change_mark(name_);
  changed_in_commit_ = journal_->commits();
  return *changed_;
}

void Deduplicator::on_control_message(const ControlMessage& control_message, PublishAck& /*ack*/) {
  const auto& [kind, start, offset, part, repeats, body_hash] = control_message;
  if (kind == ControlMessage::Kind::Offset) {
    if (position_ == 0 && mark().text == offset) return;
    journal::Mark& changed = changed_mark();
    changed.text = offset;
    changed.rows -= std::exchange(position_, 0);
    return;
  }
  if (std::string name = mark_of_part(prefix_, part); name != name_) {
    name_ = std::move(name);
    own_mark_ = {};
    changed_ = nullptr;
  }
  position_ = start.rows;
  const journal::Mark& known = mark();
  if (kind == ControlMessage::Kind::Restart || known.run != start.run || known.text != offset ||
      known.rows < start.rows)
    changed_mark() = {.run = start.run, .rows = start.rows + repeats, .text = std::string(offset)};
}

bool Deduplicator::drop_if_repeat(const std::byte* /*row*/, PublishAck& /*ack*/) {
  if (position_ >= mark().rows) return false;
  ++position_;
  return true;
}

void Deduplicator::count(std::span<const InputRow> rows) {
  journal::Mark& changed = changed_mark();
  WEIR_DEBUG_ASSERT(changed.rows <= position_, "a row that the project has had is not journalled again");
  changed.rows = position_ += rows.size();
}

}  // namespace weir
