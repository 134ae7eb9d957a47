#include "properties/random_expressions.hpp"

#include <map>

namespace weir::testing {
namespace {

// In the template of an expression, `#` and one of these capitals stand for a sub-expression of that type.
// `#=` stands for one of the template's own type.
const std::map<char, Type> kTypes{
    {'B', Type::Bool},     {'I', Type::Int},           {'L', Type::Long},
    {'D', Type::Double},   {'S', Type::String},        {'T', Type::Timestamp},
    {'V', Type::Interval}, {'N', Type::decimal(9, 2)}, {'W', Type::decimal(30, 4)}};

std::string column_of(const Type& type, std::int64_t number) {
  return (type == Type::Decimal ? type.is_wide_decimal() ? "wide" : "narrow" : type.name()) +
         std::to_string(number);
}

using Forms = std::vector<std::string>;

Forms literals_of(const Type& type) {
  switch (type.kind()) {
    case Type::Bool: return {"true", "false"};
    case Type::Int: return {"0", "1", "-1", "7", "2147483647", "-2147483648"};
    case Type::Long: return {"4294967296", "9223372036854775807", "-9223372036854775808"};
    case Type::Double: return {"0.0", "-0.0", "0.5", "-2.5", "1e308"};
    case Type::Decimal: return {"0::" + type.name(), "-2.5::" + type.name(), "9999999.99::" + type.name()};
    case Type::String: return {"''", "'12'", "'abc'"};
    case Type::Timestamp: return {"TIMESTAMP '2024-01-02 14:30:00'", "now()"};
    default: return {"0 SECONDS", "1 NANOSECOND", "-3 DAYS"};
  }
}

Forms forms_of(const Type& type) {
  Forms forms{
      "CASE WHEN #B THEN #= ELSE #= END",
      "CASE #I WHEN #I THEN #= WHEN #L THEN #= END",
      "coalesce(#=, #=)",
      "nullif(#=, #=)",
      "least(#=, #=, #=)",
      "greatest(#=, #=)",
      "[#=, #=][#I % 4]",
      "{a: #I, b: #=}.b",
      "(coalesce(nullif([(#=, #I)], [(#=, #L)]), [(#=, 0)])::(a " + type.name() + ", b double)[])[1].a",
      "TRY_CAST(#S AS " + type.name() + ")"};
  const auto add = [&](const Forms& more) { forms.insert(forms.end(), more.begin(), more.end()); };
  if (type.is_number()) {
    add({"#= + #=", "#= - #=", "#= % #=", "- #=", "abs(#=)"});
    if (type != Type::Decimal) add({"#= * #=", "#= // #=", "round(#=, #I % 4)"});
    for (const char* from : {"#B", "#I", "#L", "#D", "#N", "#W", "#N * #W", "#N * #I", "round(#W, 1)"})
      add({"CAST(" + (from + (" AS " + type.name())) + ")"});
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

}  // namespace

Schema columns_of_every_type() {
  Schema schema;
  for (const auto& [letter, type] : kTypes) {
    for (const int number : {0, 1}) schema.push_back({column_of(type, number), type});
  }
  return schema;
}

std::string random_expression(Random& random, const Type& type, int depth) {
  if (depth == 0 || random.one_in(5)) {
    if (random.one_in(20)) return "NULL::" + type.name();
    return random.one_in(4) ? "(" + random.one_of(literals_of(type)) + ")" : column_of(type, random.below(2));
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
