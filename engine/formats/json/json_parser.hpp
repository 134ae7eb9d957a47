// Parses JSON into a flat tree that keeps the exact text of each number.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace weir {

constexpr int kMaxJsonDepth = 200;

/// One value of a JSON text. The nodes are stored in preorder, so its members follow it in memory.
struct JsonNode {
  enum class Kind : std::uint8_t { Null, Bool, Number, String, Array, Object };

  Kind kind;
  /// The value's key in the enclosing object.
  std::string_view key;
  /// For a string, its unescaped text. For any other value but null, its raw text, so that no digit is lost.
  std::string_view text = {};
  std::uint32_t members = 0;
  /// The number of nodes in this subtree, including this one.
  std::uint32_t nodes = 1;

  const JsonNode* first() const { return this + 1; }
  /// The value after this one, which is also where its own members end.
  const JsonNode* next() const { return this + nodes; }
};

class JsonParser {
 public:
  JsonParser();
  ~JsonParser();

  /// Returns the root, which is an object or an array and is valid until the next call. Returns null if any
  /// part of the text is not JSON.
  const JsonNode* parse(std::string_view text);
  /// Why the latest text is not JSON.
  const std::string& fault() const { return fault_; }

 private:
  struct Simdjson;

  std::unique_ptr<Simdjson> simdjson_;
  std::string fault_;
};

}  // namespace weir
