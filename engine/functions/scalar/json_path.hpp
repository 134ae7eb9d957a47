// The paths that json_extract() takes, as DuckDB has them.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "formats/json/json_parser.hpp"

namespace weir {

/// A JSONPath such as `$.bids[0].price`, a JSON Pointer such as `/bids/0/price`, or else a single key.
class JsonValuePath {
 public:
  /// Throws an Error if the path is malformed.
  explicit JsonValuePath(std::string_view path);

  /// Whether the path has `.*` or `[*]`, and so may lead to several values.
  bool has_wildcard() const;
  void for_each_match(const JsonNode& root, const std::function<void(const JsonNode&)>& visit) const;

 private:
  /// A step leads into an object if it has a key, and into an array if it has an index. A step of a JSON
  /// Pointer may have both.
  struct Step {
    std::optional<std::string> key = {};
    std::optional<std::int64_t> index = {};
    bool is_wildcard = false;
  };

  static std::optional<Step> take_key(std::string_view& path);
  static std::optional<Step> take_index(std::string_view& path);
  static Step take_pointer_token(std::string_view& path);
  static void follow(std::span<const Step> steps, const JsonNode& node,
                     const std::function<void(const JsonNode&)>& visit);

  std::vector<Step> steps_;
};

/// Returns null unless `node` is an array with such an element. The first is 0, and the last is -1.
const JsonNode* json_element_at(const JsonNode& node, std::int64_t index);

}  // namespace weir
