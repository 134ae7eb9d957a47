#include "operators/table/table_contents.hpp"

namespace weir {

void TableContents::save(const StateWriter& state) const {
  const auto as_long = [](std::uint64_t count) { return Value(static_cast<std::int64_t>(count)); };
  state.add("counts", {{"commits", Type::Long}, {"writes", Type::Long}})
      .add(as_long(table_.counts().commits), as_long(table_.counts().writes));
  StateRows rows = state.add("rows", concatenated(table_.layout().schema(), {{"version", Type::Long}}));
  table_.for_each_unordered([&](Slot slot) {
    rows.add(RowPart(table_.layout(), table_.row(slot)), as_long(table_.version(slot)));
  });
}

void TableContents::restore(const StateReader& state) {
  const auto count_at = [](const StateRow& row, std::size_t column) {
    return static_cast<std::uint64_t>(integer_at(row, column));
  };
  std::vector<std::byte> bytes(table_.layout().size());
  for (const StateRow& row : state.rows("rows")) {
    table_.layout().write(bytes.data(), row);
    table_.restore_row(bytes.data(), count_at(row, row.size() - 1));
  }
  const StateRow counts = state.rows("counts").front();
  table_.restore_counts({count_at(counts, 0), count_at(counts, 1)});
}

}  // namespace weir
