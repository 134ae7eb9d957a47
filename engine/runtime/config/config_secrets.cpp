#include "runtime/config/config_secrets.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "base/text.hpp"

namespace weir {
namespace {

// A key that is in neither list is masked too, so a new or misspelt key fails safe.
constexpr std::string_view kSecretKeys = "token read_token password parameters send headers";
constexpr std::string_view kPublicKeys =
    "module_path plugins projects sources sinks stores peers server cluster "
    "data_dir sync checkpoint_interval checkpoint_size keep_journal "
    "module bindings strict_bindings max_delay late clock idle max_ahead max_memory max_partial_matches "
    "partitions partition_by broadcast busy_poll cpu "
    "warm_up max_age unsent replies method max_reply idempotency_header "
    "stream file format follow spreadsheet delimiter header decimal time_format timezone repeated_hour "
    "currency encoding section time_precision sort root match generate rows symbols seed start step "
    "connections connection unmatched columns keep_alive every compression "
    "tcp websocket nats subject batch user credentials redis prefix feed_length accept_loss "
    "servers name daemon replicas lease timeout tls_ca tls_cert tls_key tls_elsewhere "
    "listen hosts max_body max_backlog max_query_memory max_connections max_queries request_timeout";
/// The tables whose keys are names that the user chooses.
constexpr std::string_view kTablesOfTables = "projects connections stores peers";
constexpr std::string_view kTablesOfValues = "bindings match columns";
constexpr std::string_view kUrlKeys = "redis nats servers";
/// These keys take no string. One that has a string may be meant as an HTTP header, or a NATS key's seed.
constexpr std::string_view kKeysWithoutStrings = "header seed";

/// The same limit as toml++ has.
constexpr int kMaxNestedValues = 256;

bool is_among(std::string_view key, std::string_view keys) {
  return std::ranges::count(words_of(keys), key) != 0;
}

/// What a dotted key says about the values under it.
struct KeyPath {
  bool is_secret = false;
  /// The key's last part, with any typo corrected. Empty if that part is a user's name, or is unknown.
  std::string known = {};
  /// Whether the last part stands where a name should, but may be a secret's key in the wrong table.
  bool is_ambiguous_name = false;

  bool hides_value() const { return is_secret || is_ambiguous_name; }

  KeyPath followed_by(std::string_view part) const {
    static const std::vector<std::string> keys =
        words_of(joined({std::string(kSecretKeys), std::string(kPublicKeys)}, " "));
    const std::optional<std::string> key = near_miss(part, keys);
    if (is_among(known, kTablesOfTables)) return {.is_secret = is_secret, .is_ambiguous_name = true};
    if (is_among(known, kTablesOfValues))
      return {.is_secret = is_secret, .is_ambiguous_name = key && is_among(*key, kSecretKeys)};
    return {.is_secret = is_secret || !key || is_among(*key, kSecretKeys), .known = key.value_or("")};
  }
};

bool is_bare_key_character(char c) {
  return is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || c == '-';
}

/// Parses TOML's structure by itself, as toml++ reports no positions for a file with a syntax error. Each
/// `scan_` method fails where the text stops being TOML, and all unclassified text then counts as secret.
class SecretScanner {
 public:
  explicit SecretScanner(std::string_view text) : text_(text) {}

  std::vector<SecretRange> scan() && {
    KeyPath table;
    bool is_toml = true;
    for (skip_lines(); is_toml && at_ < text_.size(); is_toml = is_toml && skip_lines()) {
      is_toml = next() == '[' ? scan_header(table) : scan_pair(table, 0);
    }
    if (is_toml) return std::move(secrets_);
    std::erase_if(secrets_, [&](const SecretRange& secret) { return secret.begin >= classified_; });
    secrets_.push_back({classified_, text_.size()});
    return std::move(secrets_);
  }

 private:
  char next() const { return at_ < text_.size() ? text_[at_] : '\n'; }
  bool sees_one_of(std::string_view characters) const {
    return characters.find(next()) != std::string_view::npos;
  }
  void skip_to(std::string_view characters) {
    at_ = std::min(text_.find_first_of(characters, at_), text_.size());
  }
  void skip_spaces() { at_ = std::min(text_.find_first_not_of(" \t\r", at_), text_.size()); }

  bool accept(char character) {
    skip_spaces();
    if (at_ == text_.size() || next() != character) return false;
    ++at_;
    skip_spaces();
    classified_ = at_;
    return true;
  }

  /// Skips spaces, comments and line ends. Returns whether a line has ended.
  bool skip_lines() {
    bool has_ended = false;
    while (true) {
      if (accept('#')) {
        skip_to("\n");
        secrets_.push_back({std::exchange(classified_, at_), at_});
      }
      if (!accept('\n')) return has_ended || at_ == text_.size();
      has_ended = true;
    }
  }

  /// Returns the range between the quotes, or nothing if the string is never closed.
  std::optional<SecretRange> scan_string() {
    const char quote = next();
    const bool is_multiline = text_.substr(at_).starts_with(std::string(3, quote));
    const std::string delimiter(is_multiline ? 3 : 1, quote);
    const std::size_t begin = at_ += delimiter.size();
    for (; !text_.substr(at_).starts_with(delimiter); at_ += quote == '"' && next() == '\\' ? 2 : 1) {
      if (at_ + 1 >= text_.size() || (next() == '\n' && !is_multiline)) return std::nullopt;
    }
    at_ += delimiter.size();
    while (is_multiline && next() == quote) ++at_;
    return SecretRange{begin, at_ - delimiter.size()};
  }

  std::string_view text_of(SecretRange range) const {
    return text_.substr(range.begin, range.end - range.begin);
  }

  void mask_url(SecretRange url) {
    for (const auto& [begin, end] : secrets_in_url(text_of(url)))
      secrets_.push_back({url.begin + begin, url.begin + end});
  }

  bool scan_key(KeyPath& path) {
    do {
      std::optional part = SecretRange{at_, at_};
      if (sees_one_of("\"'")) {
        part = scan_string();
      } else {
        while (is_bare_key_character(next())) part->end = ++at_;
        if (part->end == part->begin) return false;
      }
      if (!part || text_of(*part).find('=') != std::string_view::npos) return false;
      if (text_of(*part).find('@') != std::string_view::npos) mask_url(*part);
      path = path.followed_by(text_of(*part));
      skip_spaces();
      // An unknown word with no '=' after it may be a secret that has slipped onto a line of its own.
      if (!path.known.empty()) classified_ = at_;
    } while (accept('.'));
    return true;
  }

  bool scan_header(KeyPath& table) {
    accept('[');
    accept('[');
    table = {};
    if (!scan_key(table)) return false;
    classified_ = at_;
    const bool is_closed = accept(']');
    accept(']');
    return is_closed;
  }

  bool scan_pair(KeyPath path, int depth) { return scan_key(path) && accept('=') && scan_value(path, depth); }

  bool scan_value(const KeyPath& path, int depth) {
    if (!sees_one_of("[{")) return sees_one_of("\"'") ? scan_text(path) : scan_bare_value(path);
    const bool is_array = next() == '[';
    const char closing = is_array ? ']' : '}';
    accept(next());
    for (skip_lines(); !accept(closing); skip_lines()) {
      if (depth > kMaxNestedValues) return false;
      if (!(is_array ? scan_value(path, depth + 1) : scan_pair(path, depth + 1))) return false;
      skip_lines();
      if (!accept(',')) return accept(closing);
    }
    return true;
  }

  bool scan_text(const KeyPath& path) {
    const std::optional<SecretRange> range = scan_string();
    skip_spaces();
    // A string that lacks its closing quote runs on into the next key and its value.
    if (!range || !sees_one_of(",]}#\n")) return false;
    classified_ = at_;
    const std::string_view text = text_of(*range);
    if (names_a_variable(text)) return true;
    const bool has_scheme = text.find("://") != std::string_view::npos;
    const bool is_odd_web_socket = path.known == "websocket" && !(text.starts_with("ws") && has_scheme);
    if (path.hides_value() || is_odd_web_socket || is_among(path.known, kKeysWithoutStrings) ||
        text.find('\n') != std::string_view::npos || is_pem_text(text)) {
      secrets_.push_back(*range);
    } else if (has_scheme || is_among(path.known, kUrlKeys) || text.find(':') < text.rfind('@') + 1) {
      mask_url(*range);
    }
    return true;
  }

  bool scan_bare_value(const KeyPath& path) {
    const std::size_t begin = at_;
    skip_to(",]}#\n");
    const std::string_view text = trimmed(text_of({begin, at_}));
    // Text that lacks its quotes may be a URL, or have run on into the next key and its value.
    if (text.find_first_of("=\"'@?") != std::string_view::npos || text.find("://") != std::string_view::npos)
      return false;
    if (path.hides_value()) secrets_.push_back({begin, begin + text.size()});
    classified_ = at_;
    return true;
  }

  std::string_view text_;
  std::size_t at_ = 0;
  /// Every secret before this offset is in `secrets_`.
  std::size_t classified_ = 0;
  std::vector<SecretRange> secrets_;
};

}  // namespace

std::vector<SecretRange> secrets_in_config(std::string_view toml) { return SecretScanner(toml).scan(); }

bool names_a_variable(std::string_view text) {
  return text.starts_with("${") && text.ends_with('}') &&
         std::ranges::all_of(text.substr(2, text.size() - 3), is_bare_key_character);
}

bool is_pem_text(std::string_view text) { return text.find("---BEGIN ") != std::string_view::npos; }

std::string without_quoted_value(std::string_view description) {
  description = description.substr(0, description.find(", saw "));
  const std::size_t quote = description.find('\'');
  const std::string_view before = description.substr(0, quote);
  // In these two kinds, the quotes hold TOML's own punctuation, or a key.
  if (quote == std::string_view::npos || before.find("expected") != std::string_view::npos ||
      before.find("cannot redefine") != std::string_view::npos)
    return std::string(description);
  const SecretRange value{quote + 1, description.rfind('\'')};
  return masked(description, {&value, 1});
}

}  // namespace weir
