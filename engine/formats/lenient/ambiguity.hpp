#pragma once

#include <optional>
#include <string>

namespace weir {

/// Why some text cannot be read without a guess.
struct Ambiguity {
  /// From the gravest on.
  enum class Kind {
    OfEarlierRows,
    Ambiguous,
    /// A few such rows are more likely damaged than a sign of how the text is written.
    MaybeDamage,
    /// The usual reading holds, unless the rows that follow say otherwise.
    Slight
  };

  std::string cause;
  /// Names the option that settles it.
  std::string hint;
  Kind kind = Kind::Ambiguous;

  static Ambiguity of_encoding(std::string cause) {
    return {std::move(cause), R"(give the option encoding, as in encoding = "windows-1252")",
            Kind::MaybeDamage};
  }
};

/// A value, or a doubt, or neither if the text is no such value at all.
template <class T>
struct LenientResult {
  std::optional<T> value = {};
  std::optional<Ambiguity> doubt = {};
};

}  // namespace weir
