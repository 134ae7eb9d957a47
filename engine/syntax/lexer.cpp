#include "syntax/lexer.hpp"

#include <algorithm>
#include <array>
#include <charconv>

#include <fmt/core.h>

#include "base/text.hpp"

namespace weir::syntax {
namespace {

// These characters appear in SQL that was pasted from a web page or a document.
constexpr std::string_view kNoBreakSpace = "\u00A0";
constexpr std::array<std::string_view, 4> kCurlyQuotes{"\u2018", "\u2019", "\u201C", "\u201D"};

constexpr std::array<std::string_view, 14> kLongSymbols{
    "->>", "->", "!~", "<=", ">=", "<>", "!=", "==", "//", "::", "||", "<<", ">>", "**"};
constexpr std::string_view kOneCharacterSymbols = "()[]{},;.+-*/%<>=@&|^~?:";

class Lexer {
 public:
  explicit Lexer(std::string_view sql) : sql_(sql) {}

  Token next() {
    skip_spaces_and_comments();
    const std::size_t start = at_;
    Token token = read();
    token.offset = static_cast<std::uint32_t>(start);
    token.length = static_cast<std::uint32_t>(at_ - start);
    return token;
  }

 private:
  char peek(std::size_t ahead = 0) const { return at_ + ahead < sql_.size() ? sql_[at_ + ahead] : '\0'; }
  bool sees(std::string_view text) const { return sql_.substr(at_).starts_with(text); }

  bool accept(std::string_view text) {
    if (!sees(text)) return false;
    at_ += text.size();
    return true;
  }

  bool sees_letter() const {
    const char c = peek();
    if (static_cast<unsigned char>(c) < 0x80)
      return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_';
    return !sees(kNoBreakSpace) &&
           std::ranges::none_of(kCurlyQuotes, [&](auto quote) { return sees(quote); });
  }

  void skip_spaces_and_comments() {
    while (at_ < sql_.size()) {
      if (sees("--")) {
        at_ = std::min(sql_.find_first_of("\r\n", at_), sql_.size());
      } else if (sees("/*")) {
        const std::size_t end = sql_.find("*/", at_ + 2);
        if (end == std::string_view::npos) return;
        at_ = end + 2;
      } else if (trimmed(sql_.substr(at_, 1)).empty()) {
        ++at_;
      } else if (!accept(kNoBreakSpace)) {
        return;
      }
    }
  }

  Token read() {
    if (at_ == sql_.size()) return {Token::Kind::End, ""};
    if (sees_letter()) return {Token::Kind::Word, word()};
    if (is_digit(peek()) || (peek() == '.' && is_digit(peek(1)))) return number();
    if (accept("'")) return quoted(Token::Kind::String, '\'');
    if (accept("\"")) return quoted(Token::Kind::QuotedName, '"');
    if (accept("$")) {
      if (!sees_letter()) return {Token::Kind::Invalid, "expected a parameter's name after '$'"};
      return {Token::Kind::Parameter, word()};
    }
    if (sees("/*")) return invalid_to_end("this comment is never closed");
    for (const std::string_view symbol : kLongSymbols) {
      if (accept(symbol)) return {Token::Kind::Symbol, std::string(symbol)};
    }
    for (const std::string_view quote : kCurlyQuotes) {
      if (accept(quote))
        return {Token::Kind::Invalid, "this is a curly quote; write ' for text and \" for a name"};
    }
    const std::string_view single = sql_.substr(at_++, 1);
    if (kOneCharacterSymbols.find(single) != std::string_view::npos)
      return {Token::Kind::Symbol, std::string(single)};
    return {Token::Kind::Invalid, fmt::format("unexpected character '{}'", excerpt(single))};
  }

  Token invalid_to_end(std::string cause) {
    at_ = sql_.size();
    return {Token::Kind::Invalid, std::move(cause)};
  }

  std::string word() {
    const std::size_t start = at_;
    while (sees_letter() || is_digit(peek())) ++at_;
    return std::string(sql_.substr(start, at_ - start));
  }

  void append_digits(std::string& text) {
    for (; is_digit(peek()) || (peek() == '_' && is_digit(peek(1))); ++at_) {
      if (peek() != '_') text += peek();
    }
  }

  // The token has the number's decimal digits.
  Token integer_in_base(int base, std::string_view kind) {
    const std::string written = word();
    std::string digits = written.substr(2);
    std::erase(digits, '_');
    std::uint64_t value = 0;
    const char* const end = digits.data() + digits.size();
    const auto [stop, error] = std::from_chars(digits.data(), end, value, base);
    if (error == std::errc() && stop == end && peek() != '.')
      return {Token::Kind::Integer, std::to_string(value)};
    return {Token::Kind::Invalid,
            fmt::format("'{}' is not a {} integer of up to 64 bits", excerpt(written), kind)};
  }

  Token number() {
    if (sees("0x") || sees("0X")) return integer_in_base(16, "hexadecimal");
    if (sees("0b") || sees("0B")) return integer_in_base(2, "binary");
    Token token{Token::Kind::Integer, ""};
    append_digits(token.text);
    if (accept(".")) {
      token.kind = Token::Kind::Float;
      token.text += '.';
      append_digits(token.text);
    }
    const std::size_t sign = peek(1) == '+' || peek(1) == '-' ? 1 : 0;
    if ((peek() == 'e' || peek() == 'E') && is_digit(peek(1 + sign))) {
      token.kind = Token::Kind::Float;
      token.text += sql_.substr(at_, 1 + sign);
      at_ += 1 + sign;
      append_digits(token.text);
    }
    if (!sees_letter()) return token;
    // `10s` would otherwise be the number 10 with the alias s.
    return {Token::Kind::Invalid,
            fmt::format("'{}{}' is not a number; an interval is written like 10 SECONDS", excerpt(token.text),
                        excerpt(word()))};
  }

  Token quoted(Token::Kind kind, char quote) {
    Token token{kind, ""};
    while (true) {
      const std::size_t end = sql_.find(quote, at_);
      if (end == std::string_view::npos) return invalid_to_end("this quote is never closed");
      token.text += sql_.substr(at_, end - at_);
      at_ = end + 1;
      if (peek() != quote) break;
      token.text += sql_[at_++];
    }
    if (kind == Token::Kind::QuotedName && token.text.empty())
      return {Token::Kind::Invalid, "a name cannot be empty"};
    return token;
  }

  std::string_view sql_;
  std::size_t at_ = 0;
};

}  // namespace

std::vector<Token> tokenize(std::string_view sql) {
  Lexer lexer(sql);
  std::vector<Token> tokens{lexer.next()};
  while (tokens.back().kind != Token::Kind::End) tokens.push_back(lexer.next());
  return tokens;
}

}  // namespace weir::syntax
