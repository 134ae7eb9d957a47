// Follows the paths of the options `root`, `match` and `columns` through one parsed JSON text.
#pragma once

#include "formats/json/json_parser.hpp"

namespace weir {

/// A path is steps joined by dots. In an object a step is a key, which may itself contain dots. In an array a
/// number is a position, from 1, or from -1 at the end; any other step goes on in each element.
class JsonPaths {
 public:
  /// A value, and the index of the nearest object around it, which is its envelope.
  struct Place {
    const JsonNode* value = nullptr;
    std::size_t envelope = kNoEnvelope;
  };

  /// Returns all the objects and arrays that `root` leads to, in order. They are valid until the next call.
  const std::vector<Place>& roots_in(const JsonNode& text, std::string_view root);
  /// Returns the first value at `path`, or null. A path that starts with `$.` starts from the whole text. Any
  /// other starts from the row and then, unless its first step is a position, from each envelope outwards.
  const JsonNode* find(const Place& row, std::string_view path);
  /// How many values have been looked at since `roots_in` was called.
  std::size_t steps() const { return steps_; }

 private:
  static constexpr std::size_t kNoEnvelope = SIZE_MAX;

  void collect(const Place& from, std::string_view path);
  const JsonNode* first_at(const JsonNode& from, std::string_view path);
  const JsonNode* element_at(const JsonNode& array, std::int64_t position);

  const JsonNode* text_ = nullptr;
  std::vector<Place> roots_;
  std::vector<Place> envelopes_;
  std::size_t steps_ = 0;
};

}  // namespace weir
