// One hash table for several operators that have the same key, so that a row looks its key up once.
#pragma once

#include "store/key_table.hpp"

namespace weir {

/// Each operator has a part of every record. A record that none of them uses is removed only once there are
/// many such, so a key that comes back, as after each window, finds its record still there.
class SharedKeys {
 public:
  SharedKeys(const std::vector<plan::Expr>& keys, Pool& pool)
      : layout_(keys), table_(layout_, sizeof(Header), pool), pool_(pool) {}
  SharedKeys(const SharedKeys&) = delete;
  SharedKeys& operator=(const SharedKeys&) = delete;

  const KeyTable& table() const { return table_; }

  /// Adds a part to the records, which starts as `blank`. Returns its offset in a record.
  std::size_t add_part(std::span<const std::byte> blank);

  /// Returns the key's record, or null.
  std::byte* find(const KeyWord* key);
  /// The record lasts until the next call, and then for as long as it is used.
  std::byte* find_or_insert(const KeyWord* key);

  /// What a lookup does if the key has no record.
  enum class Missing { Null, Insert };
  ir::Int emit_find(lower::Emitter& code, const std::vector<lower::Scalar>& key, Missing missing);

  void use(std::byte* record) { unused_ -= header_of(record).users++ == 0 ? 1 : 0; }
  void stop_using(std::byte* record) {
    // The review collects the records, in case no new key and no timer does.
    if (--header_of(record).users == 0 && ++unused_ % (2 * kMaxKeptUnused) == 0) pool_.ask_for_review();
  }
  /// Removes the unused records, if they are many. A kernel that is running must hold none of them.
  void collect();

  Slot slot_of(const std::byte* record) const {
    return reinterpret_cast<const Header*>(record + table_.payload_offset())->slot;
  }
  std::byte* record(Slot slot) { return table_.record(slot); }

 private:
  static constexpr std::size_t kMaxKeptUnused = 4096;

  struct Header {
    Slot slot;
    std::uint32_t users;
  };

  Header& header_of(std::byte* record) {
    return *reinterpret_cast<Header*>(record + table_.payload_offset());
  }

  lower::KeyLayout layout_;
  KeyTable table_;
  /// The parts of a new record.
  std::vector<std::byte> blank_;
  std::size_t unused_ = 0;
  Pool& pool_;
  Pool::OnClear on_clear_{pool_, [this] { unused_ = 0; }};
};

}  // namespace weir
