#pragma once

#include <string>
#include <vector>

#include "base/source_file.hpp"

namespace weir::syntax {

struct ScriptToken {
  /// A `Colon` is also `=`. Commas and comments leave no token.
  enum class Kind { Word, String, Colon, Open, Close, End };

  Kind kind;
  /// A string's is without its quotes and escapes.
  std::string text;
  Location where;
};

/// The last token is End. Throws a diagnostic for a quote that is never closed.
std::vector<ScriptToken> tokenize_job_script(const std::shared_ptr<const SourceFile>& file);

/// The text inside, if it is a string in quotes once more, as Java code has it. Else the text itself.
std::string without_inner_quotes(const std::string& text);

}  // namespace weir::syntax
