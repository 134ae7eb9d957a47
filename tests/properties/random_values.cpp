#include "properties/random_values.hpp"

#include <algorithm>
#include <cmath>

#include "base/time/nanos.hpp"
#include "schema/packed_list.hpp"

namespace weir::testing {
namespace {

template <class Integer>
std::int64_t edge_of(Random& random) {
  const std::int64_t highest = std::numeric_limits<Integer>::max();
  return random.one_of<std::int64_t>(
      {highest, -highest, -highest - 1, highest / 2 + 1, 46'341, 3'037'000'500 % highest});
}

Int128 random_units(Random& random, int precision) {
  const Int128 bound = kPowersOfTen[precision];
  Int128 any = 0;
  for (std::int64_t digits = 1 + random.below(precision); digits > 0; --digits)
    any = any * 10 + random.below(10);
  const Int128 word = Int128{1} << random.one_of<unsigned>({53, 63, 64});
  const auto units =
      random.one_of<Int128>({any, any, any, random.below(3), bound - 1,
                             5 * kPowersOfTen[random.below(precision)], word + random.below(3) - 1});
  return (random.one_in(2) ? units : -units) % bound;
}

std::string random_list(Random& random, const Type& type) {
  const RowLayout layout(type.members());
  std::vector<Value> values(random.below(4));
  std::vector<std::byte> rows(values.size() * layout.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    values[i] = random_value(random, type.element());
    layout[0].write(&rows[i * layout.size()], values[i]);
  }
  Arena arena;
  return std::string(
      pack_list(layout, ElementRows{rows.data(), layout.size()}, 0, values.size(), arena)->view());
}

}  // namespace

Type random_decimal_type(Random& random) {
  const auto precision =
      static_cast<int>(random.one_of<std::int64_t>({1 + random.below(38), 1 + random.below(9), 18, 19, 38}));
  return Type::decimal(
      precision, static_cast<int>(random.below(random.one_in(2) ? precision + 1 : std::min(precision, 4))));
}

Type random_type(Random& random, int depth) {
  if (depth > 0 && random.one_in(6)) return Type::list(random_type(random, depth - 1));
  if (depth > 0 && random.one_in(5)) {
    Schema members;
    for (std::int64_t i = random.below(3); i >= 0; --i)
      members.push_back({std::string(1, static_cast<char>('a' + i)), random_type(random, depth - 1)});
    return Type::tuple(members);
  }
  if (random.one_in(5)) return random_decimal_type(random);
  return random.one_of<Type>({Type::Bool, Type::Int, Type::Long, Type::Double, Type::String, Type::Timestamp,
                              Type::Interval, Type::Blob});
}

Value random_value(Random& random, const Type& type) {
  if (random.one_in(6)) return {};
  const std::int64_t small = random.below(9) - 4;
  const bool is_edge = random.one_in(4);
  switch (type.kind()) {
    case Type::Bool: return random.below(2);
    case Type::Int: return is_edge ? edge_of<std::int32_t>(random) : small;
    case Type::Decimal: return DecimalValue{random_units(random, type.precision())};
    case Type::Double:
      return is_edge ? random.one_of<double>(
                           {std::nan(""), HUGE_VAL, -HUGE_VAL, -0.0, 0x1p63, -0x1p63, 0x1p31, 5e-324})
                     : static_cast<double>(small) / 2;
    case Type::String:
      return random.one_of<std::string>({"", "1", "-2.5", "true", "abc", "abd", "2024-01-02", "1 day",
                                         " \"é\",\\\n and too long for a key"});
    case Type::Blob:
      return random.one_of<std::string>({"", {'\0'}, "\xFF\xFE", "abc", std::string(40, '\x80')});
    case Type::Timestamp: return is_edge ? kEndOfTime : small * kDay;
    case Type::List: return random_list(random, type);
    case Type::Tuple: {
      const std::vector<Value> members = random_row(random, type.members());
      return std::ranges::all_of(members, is_null) ? Value() : TupleValue{members};
    }
    default: return is_edge ? edge_of<std::int64_t>(random) : small;
  }
}

std::vector<Value> random_row(Random& random, const Schema& schema) {
  std::vector<Value> row;
  for (const Field& field : schema) row.push_back(random_value(random, field.type));
  return row;
}

}  // namespace weir::testing
