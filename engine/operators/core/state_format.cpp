#include "operators/core/state_format.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include <fmt/core.h>

#include <weir/error.hpp>

#include "base/io/gzip.hpp"

namespace weir {
namespace {

constexpr std::string_view kMagic = "WEIRSTAT";
constexpr std::uint64_t kFormatVersion = 2;

using Checksum = std::array<char, sizeof(std::uint32_t)>;

// Format 1 stores no size for a table's rows, so they must be read to find their end.
StateTable::Block read_format_1_rows(BinaryReader& in, const Schema& schema) {
  const std::uint64_t rows = in.number();
  const std::string_view start = in.rest();
  const RowLayout layout(schema);
  std::vector<std::byte> row(layout.size());
  Arena lists;
  for (std::uint64_t left = rows; left > 0; --left, lists.reset())
    in.row(layout.columns(), row.data(), lists);
  return {rows, start.substr(0, start.size() - in.rest().size())};
}

StateTable& read_table_header(BinaryReader& in, SavedState& state) {
  StateTable& table = state[std::string(in.text())];
  return table = {in.number(), in.schema(), {}};
}

}  // namespace

bool is_state_of_format_1(std::string_view bytes) {
  return bytes.starts_with(kMagic) && BinaryReader(bytes.substr(kMagic.size())).number() == 1;
}

SavedState decode_state(std::string_view bytes) {
  if (!bytes.starts_with(kMagic)) throw Error("these bytes are not a project's saved state");
  constexpr std::string_view kDamaged = "the saved state is damaged or cut short";
  if (bytes.size() <= kMagic.size() + sizeof(Checksum)) throw Error(std::string(kDamaged));
  const std::string_view checked = bytes.substr(0, bytes.size() - sizeof(Checksum));
  if (!std::ranges::equal(std::bit_cast<Checksum>(crc32_of(checked)), bytes.substr(checked.size())))
    throw Error(std::string(kDamaged));

  BinaryReader in(checked.substr(kMagic.size()));
  const std::uint64_t version = in.number();
  SavedState state;
  if (version == 1) {
    for (std::size_t left = in.count(); left > 0; --left) {
      StateTable& table = read_table_header(in, state);
      if (const StateTable::Block all = read_format_1_rows(in, table.schema); all.rows != 0)
        table.blocks.push_back(all);
    }
  } else if (version == kFormatVersion) {
    while (!in.is_at_end()) {
      StateTable& table = read_table_header(in, state);
      while (const std::uint64_t rows = in.number()) table.blocks.push_back({rows, in.text()});
    }
  } else {
    throw Error(fmt::format("the saved state has format {}, and this version of Weir reads formats up to {}",
                            version, kFormatVersion));
  }
  return state;
}

std::string encode_state(const SavedState& state) {
  std::string bytes;
  StateEncoder encoder([&bytes](const std::string& chunk) { bytes += chunk; });
  for (const auto& [name, table] : state) {
    encoder.begin_table(name, table.fingerprint, table.schema);
    for (const StateTable::Block& block : table.blocks) encoder.add_block(block);
  }
  encoder.finish();
  return bytes;
}

StateEncoder::StateEncoder(Output output) : output_(std::move(output)), chunk_(kMagic) {
  BinaryWriter(chunk_).number(kFormatVersion);
}

void StateEncoder::begin_table(const std::string& name, std::uint64_t fingerprint, const Schema& schema) {
  end_table();
  BinaryWriter out(chunk_);
  out.text(name);
  out.number(fingerprint);
  out.schema(schema);
  has_open_table_ = true;
}

void StateEncoder::add_block(const StateTable::Block& block) {
  BinaryWriter out(chunk_);
  out.number(block.rows);
  out.text(block.bytes);
  if (chunk_.size() >= kChunkSize) send_chunk();
}

void StateEncoder::end_block() {
  if (rows_in_block_ == 0) return;
  add_block({std::exchange(rows_in_block_, 0), block_});
  block_.clear();
}

void StateEncoder::end_table() {
  end_block();
  if (std::exchange(has_open_table_, false)) BinaryWriter(chunk_).number(0);
}

void StateEncoder::send_chunk() {
  checksum_ = crc32_of(chunk_, checksum_);
  output_(std::exchange(chunk_, {}));
}

void StateEncoder::finish() {
  end_table();
  send_chunk();
  const auto checksum = std::bit_cast<Checksum>(checksum_);
  output_({checksum.begin(), checksum.end()});
}

}  // namespace weir
