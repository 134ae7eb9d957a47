#include "properties/random_expressions.hpp"

#include <cmath>
#include <map>

#include "base/nanos.hpp"

namespace weir::testing {
namespace {

// A capital after `#` stands for an expression of a type. `#=` is of the form's own type.
const std::map<char, Type> kTypes{{'B', Type::Bool},    {'I', Type::Int},    {'L', Type::Long},
                                  {'D', Type::Double},  {'S', Type::String}, {'T', Type::Timestamp},
                                  {'V', Type::Interval}};

using Forms = std::vector<std::string>;

Forms literals_of(Type type) {
  switch (type.kind()) {
    case Type::Bool: return {"true", "false"};
    case Type::Int: return {"0", "1", "-1", "7", "2147483647", "-2147483648"};
    case Type::Long: return {"4294967296", "9223372036854775807", "-9223372036854775808"};
    case Type::Double: return {"0.0", "-0.0", "0.5", "-2.5", "1e308"};
    case Type::String: return {"''", "'12'", "'abc'"};
    case Type::Timestamp: return {"TIMESTAMP '2024-01-02 14:30:00'", "now()"};
    default: return {"0 SECONDS", "1 NANOSECOND", "-3 DAYS"};
  }
}

Forms forms_of(Type type) {
  Forms forms{"CASE WHEN #B THEN #= ELSE #= END",
              "CASE #I WHEN #I THEN #= WHEN #L THEN #= END",
              "coalesce(#=, #=)",
              "nullif(#=, #=)",
              "least(#=, #=, #=)",
              "greatest(#=, #=)",
              "TRY_CAST(#S AS " + type.name() + ")"};
  const auto add = [&](const Forms& more) { forms.insert(forms.end(), more.begin(), more.end()); };
  if (type.is_number()) {
    add({"#= + #=", "#= - #=", "#= * #=", "#= // #=", "#= % #=", "- #=", "abs(#=)", "round(#=, #I % 4)"});
    for (const char* from : {"#B", "#I", "#L", "#D"}) add({"CAST(" + (from + (" AS " + type.name())) + ")"});
  }
  if (type == Type::Double) add({"#L / #I", "#D / #D", "#V / #V", "#I * #D"});
  if (type == Type::Timestamp) add({"#T + #V", "#T - #V"});
  if (type == Type::Interval)
    add({"#T - #T", "#V + #V", "#V * #L", "#D * #V", "#V / #I", "#V / #D", "abs(#V)"});
  if (type == Type::Bool) add({"#B AND #B", "#B OR #B", "NOT #B", "#B AND #B OR #B", "#L IN (#I, #L, #D)"});
  for (const auto& [letter, other] : kTypes) {
    const std::string x{'#', letter};
    if (type == Type::String) add({"CAST(" + x + " AS string)"});
    if (type != Type::Bool) continue;
    for (const char* test : {" = ", " <> ", " < ", " <= ", " > ", " >= ", " IS DISTINCT FROM "})
      add({std::string(x).append(test).append(x)});
    add({x + " IS NULL"});
  }
  return forms;
}

template <class Integer>
std::int64_t edge_of(Random& random) {
  const std::int64_t highest = std::numeric_limits<Integer>::max();
  return random.one_of<std::int64_t>(
      {highest, -highest, -highest - 1, highest / 2 + 1, 46'341, 3'037'000'500 % highest});
}

}  // namespace

Schema columns_of_every_type() {
  Schema schema;
  for (const auto& [letter, type] : kTypes) {
    for (const char* number : {"0", "1"}) schema.push_back({type.name() + number, type});
  }
  return schema;
}

Value random_value(Random& random, Type type) {
  if (random.one_in(6)) return {};
  const std::int64_t small = random.below(9) - 4;
  const bool is_edge = random.one_in(4);
  switch (type.kind()) {
    case Type::Bool: return random.below(2);
    case Type::Int: return is_edge ? edge_of<std::int32_t>(random) : small;
    case Type::Double:
      return is_edge ? random.one_of<double>(
                           {std::nan(""), HUGE_VAL, -HUGE_VAL, -0.0, 0x1p63, -0x1p63, 0x1p31, 5e-324})
                     : static_cast<double>(small) / 2;
    case Type::String:
      return random.one_of<std::string>({"", "1", "-2.5", "true", "abc", "abd", "2024-01-02", "1 day"});
    case Type::Timestamp: return is_edge ? kEndOfTime : small * kDay;
    default: return is_edge ? edge_of<std::int64_t>(random) : small;
  }
}

std::string random_expression(Random& random, Type type, int depth) {
  if (depth == 0 || random.one_in(5)) {
    if (random.one_in(20)) return "NULL::" + type.name();
    return random.one_in(4) ? "(" + random.one_of(literals_of(type)) + ")"
                            : type.name() + std::to_string(random.below(2));
  }
  const std::string form = random.one_of(forms_of(type));
  std::string sql = "(";
  for (std::size_t i = 0; i < form.size(); ++i) {
    if (form[i] != '#') {
      sql += form[i];
    } else {
      ++i;
      sql += random_expression(random, form[i] == '=' ? type : kTypes.at(form[i]), depth - 1);
    }
  }
  return sql + ")";
}

}  // namespace weir::testing
