// The hash table that holds operators' state for each key, and the rows of tables.
#pragma once

#include <array>
#include <bit>

#include "base/memory/large_vector.hpp"
#include "lower/key_layout.hpp"

namespace weir {

using lower::KeyWord;

/// A record's index in a KeyTable, which stays the same until its key is erased.
using Slot = std::uint32_t;

/// Each record is a key followed by a payload of a fixed size. Inserting may move all the records. The index
/// is an open-addressed array of chunks, and a key's home chunk is the one that its hash selects.
///
/// Boost's flat map reallocates after enough erasures, even at a steady size, and windows erase keys all the
/// time. Here each chunk counts the keys that overflowed it, so erasing leaves no tombstones.
class KeyTable {
 public:
  static constexpr Slot kAbsent = ~Slot{0};

  KeyTable(const lower::KeyLayout& layout, std::size_t payload_size, Pool& pool);
  KeyTable(const KeyTable&) = delete;
  KeyTable& operator=(const KeyTable&) = delete;

  Slot find(const KeyWord* key) const {
    // Nearly every key that is present is the first candidate in its home chunk.
    const Chunk& home = chunks_[home_of(key[0])];
    if (const std::uint64_t candidates = candidates_in(home, key[0]); candidates != 0) [[likely]] {
      const Slot slot = first_of(candidates, home);
      if (same_words(key, this->key(slot))) [[likely]]
        return slot;
    }
    return search(key);
  }

  /// Emits the fast path of `find` into a kernel, and returns the address of the key's record. The code jumps
  /// to `slow_path` if the first candidate is not the key; the key may still be present, and only `find` can
  /// tell.
  ir::Int emit_find(lower::Emitter& code, const lower::KeyLayout::Words& key, ir::Label slow_path) const;
  ir::Int emit_record(lower::Emitter& code, ir::Int slot) const;
  Slot slot_of(const std::byte* found) const {
    return (found - record(0)) / (record_words_ * sizeof(KeyWord));
  }

  /// The key must be absent. Its long strings are copied. The payload is not cleared.
  Slot insert(const KeyWord* key);
  void erase(Slot slot);
  void clear();
  /// Reserves room for the records of that many keys.
  void reserve(std::size_t keys) {
    records_.reserve(keys * record_words_);
    first_record_ = records_.data();
  }

  std::size_t size() const { return size_; }
  bool has(Slot slot) const { return (*key(slot) & lower::KeyLayout::kIsKey) != 0; }
  const KeyWord* key(Slot slot) const { return records_.data() + std::size_t{slot} * record_words_; }
  const std::byte* record(Slot slot) const { return reinterpret_cast<const std::byte*>(key(slot)); }
  std::byte* payload(Slot slot) { return const_cast<std::byte*>(record(slot)) + payload_offset(); }
  const std::byte* payload(Slot slot) const { return record(slot) + payload_offset(); }
  std::size_t payload_offset() const { return key_words_ * sizeof(KeyWord); }

  /// Visits each key's slot, in an order that does not depend on hashes: insertion order, until a key is
  /// erased.
  template <class Visit>
  void for_each(const Visit& visit) const {
    for (Slot slot = 0; slot < slots_; ++slot) {
      if (has(slot)) visit(slot);
    }
  }

 private:
  static constexpr std::size_t kChunkSlots = 7;
  static constexpr std::uint64_t kEachTag = 0x0001'0101'0101'0101;
  static constexpr std::uint64_t kUsedBits = kEachTag * 0x80;
  static constexpr std::uint64_t kOneOverflow = std::uint64_t{1} << 56U;

  struct Chunk {
    /// A tag byte for each slot, which is 0 if the slot is free. The top byte counts the keys that overflowed
    /// into later chunks.
    std::uint64_t tags = 0;
    std::array<Slot, kChunkSlots> slots{};
  };

  /// `head` is a key's first word, which has its hash. A tag is 7 bits of the hash, with the top bit set.
  static std::uint64_t tag_of(KeyWord head) { return (head >> lower::KeyLayout::kFlagBits & 0x7FU) | 0x80U; }
  std::size_t home_of(KeyWord head) const { return head >> home_shift_; }
  std::size_t next_chunk(std::size_t at) const { return (at + 1) & (chunks_.size() - 1); }

  /// Compares all the chunk's tags at once. Returns a mask with the top bit of each tag that may be the
  /// key's.
  static std::uint64_t candidates_in(const Chunk& chunk, KeyWord head) {
    const std::uint64_t differences = chunk.tags ^ (tag_of(head) * kEachTag);
    return (differences - kEachTag) & ~differences & kUsedBits;
  }
  static Slot first_of(std::uint64_t candidates, const Chunk& chunk) {
    return chunk.slots[static_cast<unsigned>(std::countr_zero(candidates)) / 8];
  }

  bool same_words(const KeyWord* a, const KeyWord* b) const {
    if (key_words_ == 3) return ((a[0] ^ b[0]) | (a[1] ^ b[1]) | (a[2] ^ b[2])) == 0;  // one string
    KeyWord differences = 0;
    for (std::size_t i = 0; i < key_words_; ++i) differences |= a[i] ^ b[i];
    return differences == 0;
  }

  Slot search(const KeyWord* key) const;
  KeyWord* words_of(Slot slot) { return const_cast<KeyWord*>(key(slot)); }
  void index(Slot slot);
  void unindex(Slot slot);
  void grow_index();
  void release_text(Slot slot);

  LargeVector<Chunk> chunks_{2};
  std::uint64_t home_shift_ = 63;
  LargeVector<KeyWord> records_;
  /// The addresses of `chunks_` and `records_` data, which generated code loads.
  const Chunk* first_chunk_ = chunks_.data();
  const KeyWord* first_record_ = nullptr;
  std::size_t key_words_;
  std::size_t record_words_;
  std::size_t size_ = 0;
  Slot slots_ = 0;
  /// The head of the free list. A free record's first word has the next free slot above its flags.
  Slot first_free_ = kAbsent;
  const lower::KeyLayout& layout_;
  Pool& pool_;
};

}  // namespace weir
