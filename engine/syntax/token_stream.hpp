// A cursor over the tokens of a SQL file, which all the parsers share.
#pragma once

#include <initializer_list>

#include "syntax/ast.hpp"
#include "syntax/lexer.hpp"

namespace weir::syntax {

/// How deep parentheses, calls and subqueries may nest.
constexpr int kMaxNesting = 200;

/// A `phrase` is keywords or symbols separated by spaces: "GROUP BY". `sees` tests for one without consuming
/// it, `accept` consumes it if it is next, and `expect` throws a diagnostic if it is not.
class TokenStream {
 public:
  explicit TokenStream(std::shared_ptr<const SourceFile> file);

  const Token& peek(std::size_t ahead = 0) const;
  const Token& take();
  bool sees(Token::Kind kind, std::size_t ahead = 0) const { return peek(ahead).kind == kind; }
  bool sees_name(std::size_t ahead = 0) const;
  bool sees(std::string_view phrase, std::size_t ahead = 0) const;
  bool sees_any(std::initializer_list<std::string_view> phrases) const;
  bool accept(std::string_view phrase);
  void expect(std::string_view phrase);

  /// These three consume a name, a string literal and a dotted path. `what` describes it for the error
  /// message.
  ast::Name name(std::string_view what);
  ast::Name string(std::string_view what);
  ast::Path path(std::string_view what);

  /// Parses the comma-separated items of a list whose opening bracket has been taken, and its closing
  /// bracket.
  template <class Parse>
  auto rest_of_list(Parse parse_item, const std::string& closing = ")") {
    std::vector<decltype(parse_item())> items;
    do {
      items.push_back(parse_item());
    } while (accept(",") && !sees(closing));
    if (!accept(closing)) fail_expected("',' or '" + closing + "'");
    return items;
  }

  Location here() const;
  /// The location from the start of `first` to the end of the last token taken.
  Location since(const Location& first) const;

  [[noreturn]] void fail_expected(std::string_view what, const std::vector<std::string>& keywords = {}) const;
  /// Throws a "not supported yet" diagnostic if any of the phrases is next.
  void refuse(std::initializer_list<std::string_view> phrases) const;

  std::size_t position() const { return next_; }
  void go_to(std::size_t position) { next_ = position; }

  /// Counts one level of nesting while it lives.
  class Nested {
   public:
    explicit Nested(TokenStream& tokens);
    Nested(const Nested&) = delete;
    Nested& operator=(const Nested&) = delete;
    ~Nested() { --tokens_.nesting_; }

   private:
    TokenStream& tokens_;
  };

  /// While this guard lives, expressions may use the syntax of DEFINE and MEASURES, such as `FINAL sum(x)`.
  class InPattern {
   public:
    explicit InPattern(TokenStream& tokens) : tokens_(tokens) { tokens_.is_in_pattern_ = true; }
    InPattern(const InPattern&) = delete;
    InPattern& operator=(const InPattern&) = delete;
    ~InPattern() { tokens_.is_in_pattern_ = false; }

   private:
    TokenStream& tokens_;
  };
  bool is_in_pattern() const { return is_in_pattern_; }

 private:
  // How many tokens the phrase covers, or 0 if it is not there.
  std::size_t match(std::string_view phrase, std::size_t ahead) const;

  std::shared_ptr<const SourceFile> file_;
  std::vector<Token> tokens_;
  std::size_t next_ = 0;
  int nesting_ = 0;
  bool is_in_pattern_ = false;
};

}  // namespace weir::syntax
