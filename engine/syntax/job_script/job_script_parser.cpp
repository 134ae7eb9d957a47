#include "syntax/job_script/job_script_parser.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <set>

#include <fmt/core.h>

#include "base/text.hpp"
#include "formats/value/java_time_pattern.hpp"
#include "formats/value/value_text.hpp"
#include "syntax/job_script/job_script_blocks.hpp"
#include "syntax/job_script/job_script_lexer.hpp"
#include "syntax/literal_parser.hpp"

namespace weir::syntax {
namespace {

constexpr auto kTypes = std::to_array<std::pair<std::string_view, Type::Kind>>({
    {"id_String", Type::String},
    {"id_Character", Type::String},
    {"id_Byte", Type::Int},
    {"id_Short", Type::Int},
    {"id_Integer", Type::Int},
    {"id_Long", Type::Long},
    {"id_Float", Type::Double},
    {"id_Double", Type::Double},
    {"id_BigDecimal", Type::Decimal},
    {"id_Boolean", Type::Bool},
    {"id_Date", Type::Timestamp},
    {"id_byte[]", Type::Blob},
});
constexpr int kDefaultPrecision = 28;
constexpr int kDefaultScale = 8;

/// Returns the value of the block's property `key`, or null if it is absent or empty.
const ast::Name* property(const ScriptBlock& block, const std::string& key) {
  const auto found = block.properties.find(key);
  return found == block.properties.end() || found->second.text.empty() ? nullptr : &found->second;
}

const ast::Name& mandatory(const ScriptBlock& block, const std::string& key) {
  if (const ast::Name* value = property(block, key)) return *value;
  fail_at(block.keyword.where, fmt::format("this {} has no {}", block.keyword.text, key));
}

bool flag(const ScriptBlock& column, const std::string& key) {
  const ast::Name* value = property(column, key);
  if (value == nullptr || equal_ignoring_case(value->text, "false")) return false;
  if (equal_ignoring_case(value->text, "true")) return true;
  fail_at(value->where, fmt::format("{} must be true or false, but is '{}'", key, excerpt(value->text)));
}

/// Reads a LENGTH or PRECISION. Returns 0 if it is absent or -1.
int size(const ScriptBlock& column, const std::string& key, int max = std::numeric_limits<int>::max()) {
  const ast::Name* value = property(column, key);
  const auto number = value != nullptr ? parse_long(value->text) : 0;
  if (number && *number >= -1 && *number <= max) return std::max(static_cast<int>(*number), 0);
  fail_at(value->where, fmt::format("{} must be a number from -1 to {} here, but is '{}'", key,
                                    with_thousands(max), excerpt(value->text)));
}

Type type_of(const ScriptBlock& column) {
  const ast::Name& name = mandatory(column, "TYPE");
  const auto known = std::ranges::find(kTypes, name.text, &decltype(kTypes)::value_type::first);
  if (known == kTypes.end()) {
    std::vector<std::string> names;
    for (const auto& [spelling, kind] : kTypes) names.emplace_back(spelling);
    fail_at(name.where, fmt::format("Weir has no type for '{}'", excerpt(name.text)),
            suggestion(name.text, names));
  }
  if (known->second == Type::String) return Type::string(size(column, "LENGTH"));
  if (known->second != Type::Decimal) return known->second;
  const int length = size(column, "LENGTH", kMaxDecimalDigits);
  const int scale = size(column, "PRECISION", length != 0 ? length : kDefaultPrecision);
  return length != 0 ? Type::decimal(length, scale)
                     : Type::decimal(kDefaultPrecision, scale != 0 ? scale : kDefaultScale);
}

std::string unused_sizes(const ScriptBlock& column, const Type& type) {
  std::vector<std::string> sizes;
  for (const std::string key : {"LENGTH", "PRECISION"}) {
    const bool is_in_type = type == Type::Decimal || (type == Type::String && key == "LENGTH");
    if (!is_in_type && size(column, key) != 0) sizes.push_back(fmt::format("{} {}", key, size(column, key)));
  }
  return joined(sizes);
}

std::string pattern_of(const ScriptBlock& column) {
  const ast::Name* given = property(column, "PATTERN");
  std::string pattern = given != nullptr ? without_inner_quotes(given->text) : "";
  if (const auto fault = pattern.empty() ? std::nullopt : time_pattern_fault(pattern))
    fail_at(given->where, "this PATTERN cannot be used: " + *fault);
  return pattern;
}

std::optional<ast::Expression> default_of(const ScriptBlock& column, const ast::Field& field) {
  const ast::Name* given = property(column, "DEFAULTVALUE");
  if (given == nullptr || given->text == "null") return std::nullopt;
  const Type& type = field.type.plain;
  std::string text = without_inner_quotes(given->text);
  const bool is_character = text.size() > 2 && text.starts_with('\'') && text.ends_with('\'');
  if (is_character && mandatory(column, "TYPE").text == "id_Character")
    text = text.substr(1, text.size() - 2);
  if (type != Type::String && trimmed(text).empty()) return std::nullopt;
  // Strip the suffix of a Java number: 0L, 1.5f.
  const std::string_view suffixes = type == Type::Long ? "lL" : type == Type::Double ? "fFdD" : "";
  if (text.size() > 1 && is_digit(text[text.size() - 2]) &&
      suffixes.find(text.back()) != std::string_view::npos)
    text.pop_back();
  const Field wanted{.name = "", .type = type, .time_pattern = field.time_pattern};
  if (auto value = parse_value(type == Type::String ? text : trimmed(text), wanted))
    return literal(given->where, type, std::move(*value));
  fail_at(given->where, fmt::format("the DEFAULTVALUE of '{}' must be {}, but is '{}'", field.name.text,
                                    type.name(), excerpt(text)));
}

ast::Field field_of(const ScriptBlock& column) {
  ast::Field field{mandatory(column, "NAME"), {.plain = type_of(column)}};
  field.is_key = flag(column, "KEY");
  field.not_null = !flag(column, "NULLABLE");
  if (const ast::Name* comment = property(column, "COMMENT"))
    field.comment = without_inner_quotes(comment->text);
  if (field.type.plain == Type::Timestamp) field.time_pattern = pattern_of(column);
  field.remark = unused_sizes(column, field.type.plain);
  field.default_value = default_of(column, field);
  return field;
}

void add_schema(const ScriptBlock& block, ast::Module& statements) {
  const ast::Name& name = mandatory(block, "NAME");
  const ast::Name& connector = mandatory(block, "CONNECTOR");
  if (block.columns.empty()) fail_at(block.keyword.where, "this addSchema has no addColumn");
  std::vector<ast::Field> fields;
  std::ranges::transform(block.columns, std::back_inserter(fields), field_of);
  if (connector.text != "REJECT") {
    statements.push_back({block.keyword.where, ast::CreateSchema{name, {.fields = std::move(fields)}}});
    return;
  }
  if (statements.empty())
    fail_at(connector.where, "a REJECT schema must follow the schema whose rejects it takes");
  auto* flow = std::get_if<ast::CreateSchema>(&statements.back().body);
  if (flow == nullptr) return;
  if (!flow->rejects.empty())
    fail_at(connector.where, fmt::format("the schema {} has a REJECT schema already", flow->name.text));
  flow->rejects = std::move(fields);
}

bool is_reject(const ScriptBlock& block) {
  const ast::Name* connector = property(block, "CONNECTOR");
  return connector != nullptr && connector->text == "REJECT";
}

void add_texts(const ScriptBlock& block, std::vector<std::string>& texts) {
  for (const auto& [key, value] : block.properties)
    texts.insert(texts.end(), {key, key == "CONNECTOR" ? "" : value.text});
  texts.emplace_back();
  for (const ScriptBlock& column : block.columns) add_texts(column, texts);
}

// Drops duplicate schemas. A job script repeats a schema for each component that its data passes through.
std::vector<ScriptBlock> without_repeats(const std::vector<ScriptBlock>& blocks) {
  std::vector<ScriptBlock> kept;
  std::set<std::vector<std::string>> seen;
  for (auto flow = blocks.begin(); flow != blocks.end();) {
    const auto end = std::find_if_not(flow + 1, blocks.end(), is_reject);
    std::vector<std::string> texts;
    std::for_each(flow, end, [&](const ScriptBlock& block) { add_texts(block, texts); });
    if (seen.insert(std::move(texts)).second) kept.insert(kept.end(), flow, end);
    flow = end;
  }
  return kept;
}

}  // namespace

ast::Module parse_job_script(const std::shared_ptr<const SourceFile>& file, Diagnostics& diagnostics) {
  ast::Module statements;
  const auto attempt = [&](const auto& work) {
    try {
      work();
    } catch (const DiagnosticError& error) {
      diagnostics.add(error);
      statements.push_back({{}, ast::InvalidStatement{}});
    }
  };
  attempt([&] {
    for (const ScriptBlock& block : without_repeats(schema_blocks(file)))
      attempt([&] { add_schema(block, statements); });
  });
  if (statements.empty()) attempt([&] { fail_at({file}, "the job script has no addSchema block"); });
  return statements;
}

}  // namespace weir::syntax
