// Splits a job script into tokens.
#pragma once

#include <string>
#include <vector>

#include "base/source_file.hpp"

namespace weir::syntax {

struct ScriptToken {
  /// `Colon` stands for both `:` and `=`. Commas and comments produce no token.
  enum class Kind { Word, String, Colon, Open, Close, End };

  Kind kind;
  /// For a String, the text without its quotes and with its escapes decoded.
  std::string text;
  Location where;
};

/// The last token is End. Throws a diagnostic for a quote that is never closed.
std::vector<ScriptToken> tokenize_job_script(const std::shared_ptr<const SourceFile>& file);

/// A value may itself be a Java string literal, in a second pair of quotes. Returns the contents of that
/// literal, or else the text unchanged.
std::string without_inner_quotes(const std::string& text);

}  // namespace weir::syntax
