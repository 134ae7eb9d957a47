#include "store/key_table.hpp"

#include <algorithm>

#include <weir/error.hpp>

#include "base/assert.hpp"
#include "base/memory/give_back.hpp"
#include "schema/row_copy.hpp"

namespace weir {
namespace {

using lower::KeyLayout;

constexpr std::size_t kMaxKeysPerChunk = 5;
// An overflow count that has reached this value is never changed again.
constexpr std::uint64_t kSaturated = std::uint64_t{0xFF} << 56U;

const std::byte* find_record(const KeyTable* table, const KeyWord* key) noexcept {
  const Slot slot = table->find(key);
  return slot != KeyTable::kAbsent ? table->record(slot) : nullptr;
}

}  // namespace

KeyTable::KeyTable(const KeyLayout& layout, std::size_t payload_size, Pool& pool)
    : key_words_(layout.words()), layout_(layout), pool_(pool) {
  widen(payload_size);
}

std::size_t KeyTable::widen(std::size_t bytes) {
  constexpr std::size_t kMaxPageBytes = 8192;
  WEIR_ASSERT(pages_.empty(), "a key table's records get their size before its first key");
  const std::size_t offset = std::exchange(record_size_, record_size_ + aligned_to(8, bytes));
  page_shift_ = std::bit_width(kMaxPageBytes / record_size_ | 1U) - 1;
  return offset;
}

// Blocks double up to a size at which they can have huge pages.
void KeyTable::add_pages() {
  constexpr std::size_t kMaxBlockBytes = std::size_t{32} << 20U;
  const std::size_t page_bytes = record_size_ << page_shift_;
  const std::size_t count = std::max<std::size_t>(1, std::min(pages_.size(), kMaxBlockBytes / page_bytes));
  // NOLINTNEXTLINE(modernize-avoid-c-arrays)
  blocks_.push_back({std::make_unique_for_overwrite<std::byte[]>(count * page_bytes), count * page_bytes});
  std::byte* const block = blocks_.back().bytes.get();
  ask_for_huge_pages(block, count * page_bytes);
  pages_.resize(pages_.size() + count, std::bit_cast<std::uintptr_t>(block) - pages_.size() * page_bytes);
  first_page_ = pages_.data();
}

ir::Int KeyTable::emit_home_chunk(lower::Emitter& code, ir::Int head) const {
  using ir::Op;
  const ir::Int home = code.binary(Op::ShiftRight, head, code.load(code.fixed(&home_shift_)));
  return code.binary(Op::Add, code.load(code.fixed(static_cast<const void*>(&first_chunk_))),
                     code.binary(Op::Multiply, home, ir::to_word(sizeof(Chunk))));
}

ir::Int KeyTable::emit_candidate(lower::Emitter& code, ir::Int head, ir::Label none) const {
  using ir::Op;
  static_assert(sizeof(Slot) == 4);
  const ir::Int chunk = emit_home_chunk(code, head);
  const ir::Int tag = code.binary(Op::And, code.binary(Op::ShiftRight, head, KeyLayout::kFlagBits), 0xFF);
  const auto each = code.copy<ir::Int>(code.constant(ir::to_word(kEachTag)));
  const ir::Int differences = code.binary(Op::Xor, code.binary(Op::Multiply, tag, each), code.load({chunk}));
  const ir::Int zeros = code.binary(Op::And, code.binary(Op::Subtract, differences, each),
                                    code.binary(Op::Xor, differences, -1));
  const ir::Int candidates = code.binary(Op::And, zeros, ir::to_word(kUsedBits));
  code.branch_unless(candidates, none);
  // The lowest set bit is bit 8i + 7 for candidate i. Half of that is 4i + 3, which is 3 more than the slot's
  // offset.
  const ir::Int place =
      code.binary(Op::Add, chunk, code.binary(Op::ShiftRight, code.lowest_bit(candidates), 1));
  return emit_record(code, code.load({place, offsetof(Chunk, slots) - 3}, ir::Width::U32));
}

void KeyTable::emit_branch_if_large(lower::Emitter& code, ir::Label large) const {
  constexpr std::size_t kCachedBytes = std::size_t{2} << 20U;
  code.branch_if(code.load(code.fixed(&size_)), ir::Condition::Greater,
                 code.constant(ir::to_word(kCachedBytes / bytes_per_key())), large);
}

void KeyTable::emit_prefetch(lower::Emitter& code, const std::vector<lower::Scalar>& values, Part part,
                             ir::Label done) const {
  constexpr std::size_t kCacheLine = 64;
  constexpr std::size_t kMaxBytes = 4 * kCacheLine;
  const ir::Int head = layout_.emit_encoding(code, values, done)[0];
  if (part == Part::Index) return code.prefetch({emit_home_chunk(code, head)});
  const ir::Address record{emit_candidate(code, head, done)};
  const std::size_t bytes = std::min(record_size_, kMaxBytes);
  for (std::size_t offset = 0; offset < bytes; offset += kCacheLine) code.prefetch(record + offset);
  code.prefetch(record + (bytes - 1));
}

ir::Int KeyTable::emit_find(lower::Emitter& code, const std::vector<lower::Scalar>& values,
                            const std::function<ir::Int(ir::Int)>& otherwise) const {
  const ir::Label slow_path = code.label();
  const KeyLayout::Words key = layout_.emit_encoding(code, values, slow_path);
  const ir::Int candidate = emit_candidate(code, key[0], slow_path);

  for (std::size_t i = 0; i < key.size(); ++i)
    code.branch_if(code.load(ir::Address{candidate} + i * sizeof(KeyWord)), ir::Condition::NotEqual, key[i],
                   slow_path);
  const auto record = code.copy<ir::Int>(candidate);
  code.cold_block(slow_path, [&] {
    const ir::Int words = code.pointer(code.keep(std::vector<KeyWord>(key.size())).data());
    KeyLayout::emit_store(code, layout_.emit_encoding(code, values), {words});
    code.assign(record, otherwise ? otherwise(words) : code.call<find_record>(code.pointer(this), words));
  });
  return code.copy<ir::Int>(record);
}

ir::Int KeyTable::emit_record(lower::Emitter& code, ir::Int slot) const {
  using ir::Op;
  const ir::Int page = code.binary(Op::ShiftLeft, code.binary(Op::ShiftRight, slot, page_shift_), 3);
  const ir::Int base =
      code.load({code.binary(Op::Add, code.load(code.fixed(static_cast<const void*>(&first_page_))), page)});
  return code.binary(Op::Add, base, code.binary(Op::Multiply, slot, ir::to_word(record_size_)));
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
    if (slots_ >> page_shift_ == pages_.size()) add_pages();
    slot = slots_++;
    if (slots_ > peak_slots_) {
      peak_slots_ = slots_;
      pool_.count_external(record_size_);
    }
  }
  copy_words(reinterpret_cast<std::byte*>(words_of(slot)), reinterpret_cast<const std::byte*>(key),
             payload_offset());
  if ((key[0] & KeyLayout::kHasLongText) != 0) layout_.keep_text(words_of(slot), pool_);
  index(slot);
  ++size_;
  pool_.count_use(bytes_per_key());
  return slot;
}

void KeyTable::erase(Slot slot) {
  WEIR_DEBUG_ASSERT(slot < slots_ && has(slot), "only a key that is in a key table is erased");
  unindex(slot);
  release_text(slot);
  *words_of(slot) = KeyWord{first_free_} << KeyLayout::kFlagBits;
  first_free_ = slot;
  --size_;
  pool_.count_disuse(bytes_per_key());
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
  pool_.count_disuse(size_ * bytes_per_key());
  size_ = slots_ = 0;
  first_free_ = kAbsent;
}

void KeyTable::forget_all() {
  for (const Block& block : blocks_) give_back_pages(block.bytes.get(), block.size);
  blocks_.clear();
  give_back(pages_);
  first_page_ = nullptr;
  give_back(chunks_);
  chunks_.resize(2);
  first_chunk_ = chunks_.data();
  home_shift_ = 63;
  size_ = slots_ = peak_slots_ = 0;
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
