// Finds the parts of a config file that diagnostics must not quote.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/secrets.hpp"

namespace weir {

/// The ranges of a config's text that may hold a secret: comments, parts of URLs, and every value but those
/// of the keys that are known to hold none. The text need not be valid TOML.
std::vector<SecretRange> secrets_in_config(std::string_view toml);

/// Whether the text is `${NAME}`, which only says where a value is kept.
bool names_a_variable(std::string_view text);
/// Whether a value is the text of a PEM or credentials file, pasted in place of the file's name.
bool is_pem_text(std::string_view text);

/// Returns toml++'s description of a syntax error, without any quotation of the faulty value.
std::string without_quoted_value(std::string_view description);

}  // namespace weir
