// Reduces the rows of a query to checksums, by which Weir is compared with the models and with other engines.
#pragma once

#include <unordered_map>

#include "events.hpp"

namespace weir::nexmark {

using Euros = Decimal<23, 3>;

/// The count and checksum of some rows, whatever their order. bench/peers/flink/Digest.java computes the
/// same.
struct Digest {
  std::uint64_t rows = 0;
  std::uint64_t checksum = 0;

  void add(std::uint64_t row_hash) {
    constexpr std::uint64_t kModulus = 1ULL << 48U;  // A JSON reader's double holds it exactly.
    ++rows;
    checksum = (checksum + row_hash) % kModulus;
  }

  bool operator==(const Digest&) const = default;
};

/// Receives the rows that a query emits. If there are key columns, which come first, a row replaces the last
/// one that had its key.
class Results {
 public:
  explicit Results(std::size_t key_columns) : key_columns_(key_columns) {}

  template <class... Values>
  void add(const Values&... values) {
    std::uint64_t hash = 0, key = 0;
    std::size_t hashed = 0;
    for (const std::uint64_t number : {number_for(values)...}) {
      hash = mix(hash, number);
      if (++hashed == key_columns_) key = hash;
    }
    given_.add(hash);
    if (key_columns_ > 0) latest_[key] = hash;
  }

  /// The digest of every row, including those that were replaced.
  Digest given() const { return given_; }

  /// The digest of the rows that remain at the end. Engines agree on these, however often they replace rows
  /// before.
  Digest standing() const {
    if (key_columns_ == 0) return given_;
    Digest digest;
    for (const auto& [key, hash] : latest_) digest.add(hash);
    return digest;
  }

 private:
  static std::uint64_t mix(std::uint64_t hash, std::uint64_t number) {
    hash = (hash + number + 1) * 0x9E3779B97F4A7C15;
    hash = (hash ^ (hash >> 32U)) * 0x9E3779B97F4A7C15;
    return hash ^ (hash >> 32U);
  }

  static std::uint64_t number_for(std::int64_t value) { return value; }
  static std::uint64_t number_for(Timestamp time) { return epoch_milliseconds(time); }
  static std::uint64_t number_for(Euros euros) { return static_cast<std::uint64_t>(euros.units()); }
  static std::uint64_t number_for(std::string_view text) {
    std::uint64_t hash = 0;
    for (const unsigned char byte : text) hash = hash * 1'000'003 + byte;
    return hash;
  }

  std::size_t key_columns_;
  Digest given_;
  std::unordered_map<std::uint64_t, std::uint64_t> latest_;
};

}  // namespace weir::nexmark
