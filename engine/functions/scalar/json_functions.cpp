// SQL's functions on strings that hold JSON.
#include "functions/declare_function.hpp"
#include "functions/scalar/json_path.hpp"
#include "functions/scalar/json_text.hpp"

namespace weir {
namespace {

using namespace declaring;

/// How an extracted value is returned: as JSON, or as text, in which a string has no quotes and null is NULL.
enum class Extracted { AsJson, Unquoted };

struct PathToOneValue : JsonValuePath {
  explicit PathToOneValue(String path) : JsonValuePath(path) {
    if (has_wildcard()) throw Error("a JSON path with * stands only as a literal in json_extract");
  }

  const JsonNode* find_in(String json) const {
    const JsonNode* found = nullptr;
    for_each_match(parse_json_text(json), [&](const JsonNode& node) { found = &node; });
    return found;
  }
};

template <Extracted kForm>
std::optional<String> extracted_json(CallSite& call, const JsonNode* node) {
  const bool is_unquoted = kForm == Extracted::Unquoted;
  if (node == nullptr || (is_unquoted && node->kind == JsonNode::Kind::Null)) return std::nullopt;
  std::string& text = call.new_text();
  if (is_unquoted && node->kind == JsonNode::Kind::String) return text.append(node->text);
  append_compact_json(text, *node);
  return text;
}

template <Extracted kForm>
std::vector<Overload> extracting_one() {
  return {cpp([](CallSite& call, String json, const PathToOneValue& path) {
            return extracted_json<kForm>(call, path.find_in(json));
          }),
          cpp([](CallSite& call, String json, Long index) {
            return extracted_json<kForm>(call, json_element_at(parse_json_text(json), index));
          })};
}

template <Extracted kForm>
NewList<String> all_json_matches(CallSite& call, String json, const JsonValuePath& path) {
  NewList<String> values(call);
  path.for_each_match(parse_json_text(json), [&](const JsonNode& node) {
    const auto text = extracted_json<kForm>(call, &node);
    text ? values.add(call.context().arena.copy(*text)) : values.add_null();
  });
  return values;
}

std::optional<Long> json_array_length(String json, const PathToOneValue& path) {
  const JsonNode* node = path.find_in(json);
  if (node == nullptr) return std::nullopt;
  return node->kind == JsonNode::Kind::Array ? node->members : 0;
}

}  // namespace

FunctionFamily json_functions() {
  return {"JSON",
          {
              {"json_extract", "(json, path)",
               "Also `json -> path`. The value at [the path](expressions.md#json), as JSON, or NULL if there "
               "is none",
               extracting_one<Extracted::AsJson>()},
              {"json_extract_string", "(json, path)",
               "Also `json ->> path`. A string loses its quotes, and JSON's `null` is NULL",
               extracting_one<Extracted::Unquoted>()},
              {"json_extract_all",
               "(json, path)",
               "Every value at a path with `*`, which is also what `json_extract` gives for such a literal",
               {cpp(all_json_matches<Extracted::AsJson>)}},
              {"json_extract_all_strings",
               "(json, path)",
               "The same for `json_extract_string`",
               {cpp(all_json_matches<Extracted::Unquoted>)}},
              {"json_array_length",
               "(json[, path])",
               "0 for a value that is not an array",
               {cpp(json_array_length, {std::string("$")})}},
              {"json_valid",
               "(text)",
               "Whether it is JSON. For the other functions, text that is not is a row error",
               {cpp([](String text) { return try_parse_json_text(text) != nullptr; })}},
          }};
}

}  // namespace weir
