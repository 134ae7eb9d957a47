#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace weir::syntax {

struct Token {
  enum class Kind { Word, QuotedName, String, Integer, Float, Parameter, Symbol, Invalid, End };

  Kind kind;
  /// Without quotes, `$` or the underscores of a number. For an Invalid token, what is wrong.
  std::string text;
  std::uint32_t offset = 0;
  std::uint32_t length = 0;
};

/// The last token is End.
std::vector<Token> tokenize(std::string_view sql);

}  // namespace weir::syntax
