#include "project/state_format.hpp"

#include <fmt/core.h>

#include "base/gzip.hpp"
#include "formats/binary.hpp"
#include "weir/error.hpp"

namespace weir {
namespace {

constexpr std::string_view kMagic = "WEIRSTAT";
constexpr std::uint64_t kFormatVersion = 1;

using Checksum = std::array<char, sizeof(std::uint32_t)>;

Checksum checksum_of(std::string_view bytes) { return std::bit_cast<Checksum>(crc32_of(bytes)); }

StateTable read_table(BinaryReader& in) {
  StateTable table{in.number(), in.schema(), {}};
  const RowLayout layout(table.schema);
  std::vector<std::byte> row(layout.size());
  Arena lists;
  for (std::uint64_t left = in.number(); left > 0; --left, lists.reset()) {
    in.row(layout.columns(), row.data(), lists);
    table.rows.push_back(layout.read(row.data()));
  }
  return table;
}

}  // namespace

std::string encode_state(const SavedState& state) {
  std::string bytes(kMagic);
  BinaryWriter out(bytes);
  out.number(kFormatVersion);
  out.number(state.size());
  for (const auto& [name, table] : state) {
    out.text(name);
    out.number(table.fingerprint);
    out.schema(table.schema);
    out.number(table.rows.size());
    const RowLayout layout(table.schema);
    std::vector<std::byte> row(layout.size());
    for (const StateRow& values : table.rows) {
      layout.write(row.data(), values);
      out.row(layout.columns(), row.data());
    }
  }
  const Checksum checksum = checksum_of(bytes);
  bytes.append(checksum.begin(), checksum.end());
  return bytes;
}

SavedState decode_state(std::string_view bytes) {
  if (!bytes.starts_with(kMagic)) throw Error("these bytes are not a project's saved state");
  constexpr std::string_view kDamaged = "the saved state is damaged or cut short";
  if (bytes.size() <= kMagic.size() + sizeof(Checksum)) throw Error(std::string(kDamaged));
  const std::string_view checked = bytes.substr(0, bytes.size() - sizeof(Checksum));
  if (!std::ranges::equal(checksum_of(checked), bytes.substr(checked.size())))
    throw Error(std::string(kDamaged));

  BinaryReader in(checked.substr(kMagic.size()));
  if (const std::uint64_t version = in.number(); version != kFormatVersion) {
    throw Error(fmt::format("the saved state has format {}, and this version of Weir reads only format {}",
                            version, kFormatVersion));
  }
  SavedState state;
  for (std::size_t left = in.count(); left > 0; --left) {
    const std::string name(in.text());
    state[name] = read_table(in);
  }
  return state;
}

}  // namespace weir
