// Splits SQL text into tokens.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace weir::syntax {

struct Token {
  enum class Kind { Word, QuotedName, String, Integer, Float, Parameter, Symbol, Invalid, End };

  Kind kind;
  /// The token's text, without quotes, `$` or the underscores of a number. For an Invalid token, the error
  /// message.
  std::string text;
  std::uint32_t offset = 0;
  std::uint32_t length = 0;
};

/// The last token is End.
std::vector<Token> tokenize(std::string_view sql);

}  // namespace weir::syntax
