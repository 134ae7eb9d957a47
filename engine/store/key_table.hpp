// The hash table that holds operators' state for each key, and the rows of tables.
#pragma once

#include <array>
#include <bit>
#include <functional>
#include <utility>

#include "base/memory/large_vector.hpp"
#include "lower/key_layout.hpp"

namespace weir {

using lower::KeyWord;

/// A record's index in a KeyTable, which stays the same until its key is erased.
using Slot = std::uint32_t;

/// Each record is a key followed by a payload of a fixed size. A record never moves, and lasts until it is
/// erased or the pool is cleared. The index is an open-addressed array of chunks, and a key's home chunk is
/// the one that its hash selects.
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

  /// Emits `find` into a kernel, and returns the address of the key's record, or 0. Unless the key is the
  /// first candidate, the kernel calls `search`, or else `otherwise` with the address of the key's words.
  ir::Int emit_find(lower::Emitter& code, const std::vector<lower::Scalar>& values,
                    const std::function<ir::Int(ir::Int)>& otherwise = {}) const;
  ir::Int emit_record(lower::Emitter& code, ir::Int slot) const;

  /// Jumps to `large` while the table has too many keys to stay in the processor's cache.
  void emit_branch_if_large(lower::Emitter& code, ir::Label large) const;
  /// The two reads of a lookup. The record's address is known only once the index has arrived.
  enum class Part { Index, Record };
  /// May jump to `done` with nothing fetched.
  void emit_prefetch(lower::Emitter& code, const std::vector<lower::Scalar>& values, Part part,
                     ir::Label done) const;

  /// Adds to the size of the payload, before the first key. Returns the offset in a record of the new bytes.
  std::size_t widen(std::size_t bytes);
  std::size_t record_size() const { return record_size_; }

  /// The key must be absent. Its long strings are copied. The payload is not cleared.
  Slot insert(const KeyWord* key);
  void erase(Slot slot);
  void clear();

  std::size_t size() const { return size_; }
  /// All slots are below this number.
  std::size_t slots() const { return slots_; }
  bool has(Slot slot) const { return (*key(slot) & lower::KeyLayout::kIsKey) != 0; }
  const KeyWord* key(Slot slot) const { return reinterpret_cast<const KeyWord*>(record(slot)); }
  const std::byte* record(Slot slot) const {
    return std::bit_cast<const std::byte*>(pages_[slot >> page_shift_] + slot * record_size_);
  }
  std::byte* record(Slot slot) { return const_cast<std::byte*>(std::as_const(*this).record(slot)); }
  std::byte* payload(Slot slot) { return record(slot) + payload_offset(); }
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

  /// `head` is a key's first word, which has its hash. A tag is its lowest byte.
  static std::uint64_t tag_of(KeyWord head) { return head >> lower::KeyLayout::kFlagBits & 0xFFU; }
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

  ir::Int emit_home_chunk(lower::Emitter& code, ir::Int head) const;
  /// Returns the record of the first candidate in the key's home chunk.
  ir::Int emit_candidate(lower::Emitter& code, ir::Int head, ir::Label none) const;

  Slot search(const KeyWord* key) const;
  KeyWord* words_of(Slot slot) { return const_cast<KeyWord*>(key(slot)); }
  void index(Slot slot);
  void unindex(Slot slot);
  void grow_index();
  void add_pages();
  void release_text(Slot slot);
  void forget_all();
  /// A key's record, and about its share of the index.
  std::size_t bytes_per_key() const { return record_size_ + sizeof(KeyWord); }

  LargeVector<Chunk> chunks_{2};
  std::uint64_t home_shift_ = 63;
  /// For each page of records, the address at which slot 0 would lie if that page reached back to it.
  std::vector<std::uintptr_t> pages_;
  unsigned page_shift_ = 0;
  /// The memory of the pages.
  struct Block {
    std::unique_ptr<std::byte[]> bytes;  // NOLINT(modernize-avoid-c-arrays): it is not cleared.
    std::size_t size;
  };
  std::vector<Block> blocks_;
  /// The addresses of `chunks_` and `pages_` data, which generated code loads.
  const Chunk* first_chunk_ = chunks_.data();
  const std::uintptr_t* first_page_ = nullptr;
  std::size_t key_words_;
  std::size_t record_size_ = key_words_ * sizeof(KeyWord);
  std::size_t size_ = 0;
  Slot slots_ = 0;
  /// The most slots that there have been, whose memory is counted.
  Slot peak_slots_ = 0;
  /// The head of the free list. A free record's first word has the next free slot above its flags.
  Slot first_free_ = kAbsent;
  const lower::KeyLayout& layout_;
  Pool& pool_;
  Pool::OnClear on_clear_{pool_, [this] { forget_all(); }};
};

}  // namespace weir
