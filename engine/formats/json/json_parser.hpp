#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace weir {

constexpr int kMostJsonDepth = 200;

/// One value of a JSON text. Its members follow it in memory.
struct JsonNode {
  enum class Kind : std::uint8_t { Null, Bool, Number, String, Array, Object };

  Kind kind;
  /// Its name in the object around it.
  std::string_view key;
  /// A string with its escapes undone, or a number, bool or object as it is written, so that no digit is
  /// lost.
  std::string_view text = {};
  std::uint32_t members = 0;
  /// Itself and all that is inside it.
  std::uint32_t nodes = 1;

  const JsonNode* first() const { return this + 1; }
  /// The value after this one, which is also where its own members end.
  const JsonNode* next() const { return this + nodes; }
};

class JsonParser {
 public:
  JsonParser();
  ~JsonParser();

  /// An object or an array, valid until the next call. Null if any part of the text is not JSON.
  const JsonNode* parse(std::string_view text);
  /// Why the latest text is not JSON.
  const std::string& fault() const { return fault_; }

 private:
  struct Simdjson;

  std::unique_ptr<Simdjson> simdjson_;
  std::string fault_;
};

}  // namespace weir
