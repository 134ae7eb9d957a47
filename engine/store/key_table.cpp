#include "store/key_table.hpp"

#include <algorithm>

#include <weir/error.hpp>

#include "base/assert.hpp"
#include "schema/row_copy.hpp"

namespace weir {
namespace {

using lower::KeyLayout;

constexpr std::size_t kMaxKeysPerChunk = 5;
// An overflow count that has reached this value is never changed again.
constexpr std::uint64_t kSaturated = std::uint64_t{0xFF} << 56U;

}  // namespace

KeyTable::KeyTable(const KeyLayout& layout, std::size_t payload_size, Pool& pool)
    : key_words_(layout.words()),
      record_words_(key_words_ + aligned_to(8, payload_size) / 8),
      layout_(layout),
      pool_(pool) {}

ir::Int KeyTable::emit_find(lower::Emitter& code, const KeyLayout::Words& key, ir::Label slow_path) const {
  using ir::Op;
  const auto word = [](std::uint64_t bits) { return ir::to_word(bits); };
  const auto member = [&](const auto& field) {
    return code.load(code.fixed(static_cast<const void*>(&field)));
  };
  static_assert(sizeof(Slot) == 4);
  const ir::Int home = code.binary(Op::ShiftRight, key[0], member(home_shift_));
  const ir::Int chunk =
      code.binary(Op::Add, member(first_chunk_), code.binary(Op::Multiply, home, word(sizeof(Chunk))));
  const ir::Int tag = code.binary(
      Op::Or, code.binary(Op::And, code.binary(Op::ShiftRight, key[0], KeyLayout::kFlagBits), 0x7F), 0x80);
  const auto each = code.copy<ir::Int>(code.constant(word(kEachTag)));
  const ir::Int differences = code.binary(Op::Xor, code.binary(Op::Multiply, tag, each), code.load({chunk}));
  const ir::Int zeros = code.binary(Op::And, code.binary(Op::Subtract, differences, each),
                                    code.binary(Op::Xor, differences, -1));
  const ir::Int candidates = code.binary(Op::And, zeros, word(kUsedBits));
  code.branch_unless(candidates, slow_path);
  // The lowest set bit is bit 8i + 7 for candidate i. Half of that is 4i + 3, which is 3 more than the slot's
  // offset.
  const ir::Int place =
      code.binary(Op::Add, chunk, code.binary(Op::ShiftRight, code.lowest_bit(candidates), 1));
  const ir::Int slot = code.load({place, offsetof(Chunk, slots) - 3}, ir::Width::U32);
  const ir::Int record = emit_record(code, slot);
  // A long string is compared by its pointer, so it takes the slow path unless it is the table's own copy.
  for (std::size_t i = 0; i < key.size(); ++i)
    code.branch_if(code.load(ir::Address{record} + i * sizeof(KeyWord)), ir::Condition::NotEqual, key[i],
                   slow_path);
  return record;
}

ir::Int KeyTable::emit_record(lower::Emitter& code, ir::Int slot) const {
  const ir::Int offset = code.binary(ir::Op::Multiply, slot, ir::to_word(record_words_ * sizeof(KeyWord)));
  return code.binary(ir::Op::Add, code.load(code.fixed(static_cast<const void*>(&first_record_))), offset);
}

Slot KeyTable::search(const KeyWord* key) const {
  const bool has_long_text = (key[0] & KeyLayout::kHasLongText) != 0;
  std::size_t at = home_of(key[0]);
  for (std::size_t left = chunks_.size(); left != 0; --left, at = next_chunk(at)) {
    const Chunk& chunk = chunks_[at];
    for (auto candidates = candidates_in(chunk, key[0]); candidates != 0; candidates &= candidates - 1) {
      const Slot slot = first_of(candidates, chunk);
      const KeyWord* held = this->key(slot);
      if (has_long_text ? key[0] == held[0] && layout_.equal_by_text(key, held) : same_words(key, held))
        return slot;
    }
    if (chunk.tags < kOneOverflow) break;
  }
  return kAbsent;
}

Slot KeyTable::insert(const KeyWord* key) {
  WEIR_DEBUG_ASSERT(find(key) == kAbsent, "a key table holds each key once");
  if (size_ == chunks_.size() * kMaxKeysPerChunk) grow_index();
  Slot slot = first_free_;
  if (slot != kAbsent) {
    first_free_ = static_cast<Slot>(*this->key(slot) >> KeyLayout::kFlagBits);
  } else {
    if (slots_ == kAbsent) throw Error("a statement has too many keys: the limit is 4,294,967,295");
    slot = slots_++;
    if (records_.size() < slots_ * record_words_) {
      records_.resize(slots_ * record_words_);
      first_record_ = records_.data();
      pool_.count_external(record_words_ * sizeof(KeyWord));
    }
  }
  copy_words(reinterpret_cast<std::byte*>(words_of(slot)), reinterpret_cast<const std::byte*>(key),
             payload_offset());
  if ((key[0] & KeyLayout::kHasLongText) != 0) layout_.keep_text(words_of(slot), pool_);
  index(slot);
  ++size_;
  return slot;
}

void KeyTable::erase(Slot slot) {
  WEIR_DEBUG_ASSERT(slot < slots_ && has(slot), "only a key that is in a key table is erased");
  unindex(slot);
  release_text(slot);
  *words_of(slot) = KeyWord{first_free_} << KeyLayout::kFlagBits;
  first_free_ = slot;
  --size_;
}

void KeyTable::clear() {
  // A sparse table removes its keys one by one, so that after one large window the small ones do not each pay
  // for clearing the whole index.
  const bool is_sparse = size_ * 4 < chunks_.size();
  for_each([&](Slot slot) {
    if (is_sparse) unindex(slot);
    release_text(slot);
  });
  if (!is_sparse) {
    for (Chunk& chunk : chunks_) chunk.tags = 0;
  }
  size_ = slots_ = 0;
  first_free_ = kAbsent;
}

void KeyTable::release_text(Slot slot) {
  if ((*key(slot) & KeyLayout::kHasLongText) != 0) layout_.release_text(key(slot), pool_);
}

void KeyTable::index(Slot slot) {
  const KeyWord head = *key(slot);
  for (std::size_t at = home_of(head);; at = next_chunk(at)) {
    Chunk& chunk = chunks_[at];
    if (const std::uint64_t free = ~chunk.tags & kUsedBits; free != 0) {
      const int position = std::countr_zero(free) / 8;
      chunk.tags |= tag_of(head) << (position * 8);
      chunk.slots[position] = slot;
      return;
    }
    if (chunk.tags < kSaturated) chunk.tags += kOneOverflow;
  }
}

void KeyTable::unindex(Slot slot) {
  for (std::size_t at = home_of(*key(slot));; at = next_chunk(at)) {
    Chunk& chunk = chunks_[at];
    for (std::uint64_t used = chunk.tags & kUsedBits; used != 0; used &= used - 1) {
      const int position = std::countr_zero(used) / 8;
      if (chunk.slots[position] != slot) continue;
      chunk.tags &= ~(std::uint64_t{0xFF} << (position * 8));
      return;
    }
    if (chunk.tags < kSaturated) chunk.tags -= kOneOverflow;
  }
}

void KeyTable::grow_index() {
  pool_.count_external(chunks_.size() * sizeof(Chunk));
  chunks_.assign(chunks_.size() * 2, {});
  first_chunk_ = chunks_.data();
  --home_shift_;
  WEIR_ASSERT(chunks_.size() == std::size_t{1} << (64 - home_shift_),
              "a hash's top bits choose among all the chunks of a key table");
  for_each([&](Slot slot) { index(slot); });
}

}  // namespace weir
