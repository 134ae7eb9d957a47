#include "operators/reject_writer.hpp"

#include "formats/json_row.hpp"

namespace weir {
namespace {

std::vector<std::optional<std::size_t>> leading_columns(const RowLayout& from, const RowLayout& to) {
  auto sources = same_columns(from.columns().size());
  sources.resize(to.columns().size());
  return sources;
}

}  // namespace

RejectWriter::RejectWriter(const OperatorSetup& setup, std::string stream, RowLayout rows, bool is_queried)
    : FaultWriter(setup, is_queried),
      faults_(setup.surroundings.faults),
      stream_(std::move(stream)),
      binding_(setup.node.statement.file ? setup.node.statement.file_and_line() : stream_),
      rows_(std::move(rows)),
      mapper_(rows_, outlet().layout(), leading_columns(rows_, outlet().layout())) {
  for (const Column& column : rows_.columns()) {
    if (column.not_null) required_.push_back(&column);
  }
}

void RejectWriter::reject(const std::byte* row, const Rejection& why, const RowOrigin& origin) {
  faults_.count_reject(is_read(), stream_, why, origin);
  Arena& arena = context().arena;
  std::byte* rejected = mapper_.map(row, arena);
  const std::string code = std::to_string(static_cast<int>(why.code));
  std::size_t column = rows_.columns().size();
  for (const std::string_view text : {std::string_view(code), why.message, origin.source, origin.raw}) {
    const Place& place = outlet().layout()[column++].place;
    place.store(rejected, Text::of(arena.copy(text)));
    place.set_null(rejected, false);
  }
  outlet().publish(rejected);
}

void RejectWriter::reject(const std::byte* row, const Rejection& why, std::string_view source) {
  reject(row, why, RowOrigin{source, json_row(rows_, row)});
}

bool RejectWriter::screen(const std::byte* row, std::string_view source) {
  ColumnFaults faults;
  for (const Column* column : required_) {
    if (column->place.is_null(row)) faults.add_null(*column);
  }
  if (!faults.empty()) reject(row, faults.rejection(), source);
  return faults.empty();
}

}  // namespace weir
