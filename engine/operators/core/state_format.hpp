// Saved state as bytes. docs/embedding/saved-state.md describes the format.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "formats/binary/binary_codec.hpp"

namespace weir {

/// One table of saved state. Its rows are plain values, with no pointers, hashes or slots.
struct StateTable {
  /// A run of rows in binary form.
  struct Block {
    std::uint64_t rows;
    std::string_view bytes;
  };

  /// A hash of the typed expressions that gave the state its meaning.
  std::uint64_t fingerprint = 0;
  Schema schema;
  std::vector<Block> blocks;
};

/// The tables of a project's state, by names such as `Bars#1:groups`: the stream that an operator writes,
/// which of that stream's stateful operators it is, and a role.
using SavedState = std::map<std::string, StateTable>;

/// The result borrows from `bytes`. Throws an Error if the bytes are corrupt, or of a later format.
SavedState decode_state(std::string_view bytes);
std::string encode_state(const SavedState& state);
/// Whether release 0.3.0 saved these bytes.
bool is_state_of_format_1(std::string_view bytes);

/// Writes saved state as a stream of chunks, one table after the other, so that the whole is never in memory.
class StateEncoder {
 public:
  using Output = std::function<void(std::string chunk)>;

  explicit StateEncoder(Output output);

  /// Also ends the previous table.
  void begin_table(const std::string& name, std::uint64_t fingerprint, const Schema& schema);
  /// Returns a writer for the columns of the current row.
  BinaryWriter row() { return BinaryWriter(block_); }
  void end_row() {
    ++rows_in_block_;
    if (block_.size() >= kChunkSize) end_block();
  }
  /// Adds rows that are already encoded. No row may have been written to the table by `row`.
  void add_block(const StateTable::Block& block);
  void finish();

 private:
  static constexpr std::size_t kChunkSize = std::size_t{256} * 1024;

  void end_block();
  void end_table();
  void send_chunk();

  Output output_;
  std::string chunk_;
  std::uint32_t checksum_ = 0;
  bool has_open_table_ = false;
  std::string block_;
  std::uint64_t rows_in_block_ = 0;
};

}  // namespace weir
