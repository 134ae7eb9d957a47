// Describes why a value cannot be read without a guess, and which option would resolve that.
#pragma once

#include <optional>
#include <string>

namespace weir {

struct Ambiguity {
  /// The kinds are ordered from the most serious to the least.
  enum class Kind {
    /// This value suggests that earlier rows were misread.
    OfEarlierRows,
    Ambiguous,
    /// If only a few rows are like this, they are more likely damaged than a sign of the file's format.
    MaybeDamage,
    /// The usual reading holds, unless the rows that follow say otherwise.
    Slight
  };

  std::string cause;
  /// Names the option that resolves the ambiguity.
  std::string hint;
  Kind kind = Kind::Ambiguous;

  static Ambiguity of_encoding(std::string cause) {
    return {std::move(cause), R"(give the option encoding, as in encoding = "windows-1252")",
            Kind::MaybeDamage};
  }
};

/// The result of a lenient parser: a value, an ambiguity, or neither if the text is not of that type at all.
template <class T>
struct LenientResult {
  std::optional<T> value = {};
  std::optional<Ambiguity> ambiguity = {};
};

}  // namespace weir
