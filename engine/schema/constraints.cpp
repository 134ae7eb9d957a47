#include "schema/constraints.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "schema/packed_list.hpp"

namespace weir {

bool has_constraints(const Field& field) {
  return field.not_null || field.type.limit() != 0 ||
         std::ranges::any_of(field.type.members(), has_constraints);
}

bool has_at_most_characters(std::uint32_t limit, std::string_view text) {
  return text.size() <= limit || characters_in(text) <= limit;
}

bool meets_constraints(const Column& column, RowRef row, ColumnFaults* faults) {
  if (column.place.is_null(row.bytes)) {
    if (column.not_null && faults != nullptr) faults->add_null(column);
    return !column.not_null;
  }
  if (column.type.limit() != 0) {
    const std::string_view text = row.text(column.place).view();
    const bool fits = has_at_most_characters(column.type.limit(), text);
    if (!fits && faults != nullptr) faults->add_too_long(column, text);
    return fits;
  }
  if (column.elements) {
    const ListElements elements(*column.elements, row.text(column.place).data);
    for (std::size_t i = 0; i < elements.size(); ++i) {
      if (!meets_constraints((*column.elements)[0], elements[i], faults)) return false;
    }
  }
  bool fits = true;
  for (const Column& member : column.members) fits = meets_constraints(member, row, faults) && fits;
  return fits;
}

}  // namespace weir
