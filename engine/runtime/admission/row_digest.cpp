#include "runtime/admission/row_digest.hpp"

#include <algorithm>
#include <cstring>

#include "base/hash.hpp"
#include "formats/binary/binary_codec.hpp"

namespace weir {
namespace {

std::uint64_t hash_after(std::uint64_t before, std::string_view bytes) {
  Fingerprint hash;
  hash.add(before).add(bytes.size());
  for (std::size_t at = 0; at < bytes.size(); at += sizeof(std::uint64_t)) {
    std::uint64_t word = 0;
    std::memcpy(&word, &bytes[at], std::min(sizeof word, bytes.size() - at));
    hash.add(word);
  }
  return hash.value();
}

std::uint64_t hash_of_schema(const Schema& schema) {
  std::string bytes;
  BinaryWriter(bytes).schema(schema);
  return hash_after(0, bytes);
}

}  // namespace

RowDigest::RowDigest(const RowLayout& layout) : columns_(layout.columns()) {
  for (const Column& column : columns_) hashes_.push_back({hash_of_schema({{column.name, column.type}}), 0});
}

void RowDigest::add(const std::byte* row) {
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    const Column& column = columns_[i];
    std::uint64_t& hash = hashes_[i].values;
    if (column.place.is_null(row)) {
      hash = Fingerprint().add(hash).value();
    } else if (column.type == Type::String) {
      hash = hash_after(hash, column.place.load<Text>(row).view());
    } else if (column.type == Type::Long || column.type == Type::Double || column.type == Type::Timestamp) {
      hash = Fingerprint().add(hash).add(column.place.load<std::uint64_t>(row)).value();
    } else {
      scratch_.clear();
      BinaryWriter(scratch_).row({&column, 1}, row);
      hash = hash_after(hash, scratch_);
    }
  }
}

RowDigest::Match RowDigest::compare(std::string_view stored) const {
  const std::size_t stored_columns = stored.size() / sizeof(ColumnHash);
  std::size_t in_common = 0;
  for (; stored.size() >= sizeof(ColumnHash); stored.remove_prefix(sizeof(ColumnHash))) {
    ColumnHash other{};
    std::memcpy(&other, stored.data(), sizeof other);
    const auto own = std::ranges::find(hashes_, other.column, &ColumnHash::column);
    if (own == hashes_.end()) continue;
    if (own->values != other.values) return Match::Different;
    ++in_common;
  }
  if (in_common == stored_columns && in_common == hashes_.size()) return Match::Same;
  return in_common != 0 ? Match::SameInCommon : Match::NothingInCommon;
}

WholeRowDigest::WholeRowDigest(const RowLayout& layout, std::uint64_t schema_hash)
    : columns_(layout.columns()) {
  for (Schema schema = layout.schema(); !schema.empty() && hash_of_schema(schema) != schema_hash;
       schema.pop_back())
    columns_.pop_back();
}

void WholeRowDigest::add(const std::byte* row) {
  scratch_.clear();
  BinaryWriter(scratch_).row(columns_, row);
  hash_ = hash_after(hash_, scratch_);
}

}  // namespace weir
