#include "syntax/token_stream.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/diagnostics.hpp"
#include "base/text.hpp"

namespace weir::syntax {

TokenStream::TokenStream(std::shared_ptr<const SourceFile> file)
    : file_(std::move(file)), tokens_(tokenize(file_->text())) {}

const Token& TokenStream::peek(std::size_t ahead) const {
  return tokens_[std::min(next_ + ahead, tokens_.size() - 1)];
}

const Token& TokenStream::take() {
  const Token& token = peek();
  if (token.kind != Token::Kind::End) ++next_;
  return token;
}

bool TokenStream::sees_name(std::size_t ahead) const {
  return sees(Token::Kind::Word, ahead) || sees(Token::Kind::QuotedName, ahead);
}

std::size_t TokenStream::match(std::string_view phrase, std::size_t ahead) const {
  for (std::size_t count = 1;; ++count) {
    const Token& token = peek(ahead + count - 1);
    const std::size_t space = phrase.find(' ');
    if (token.kind != Token::Kind::Word && token.kind != Token::Kind::Symbol) return 0;
    if (!equal_ignoring_case(token.text, phrase.substr(0, space))) return 0;
    if (space == std::string_view::npos) return count;
    phrase.remove_prefix(space + 1);
  }
}

bool TokenStream::sees(std::string_view phrase, std::size_t ahead) const { return match(phrase, ahead) != 0; }

bool TokenStream::sees_any(std::initializer_list<std::string_view> phrases) const {
  return std::ranges::any_of(phrases, [&](std::string_view phrase) { return sees(phrase); });
}

bool TokenStream::accept(std::string_view phrase) {
  const std::size_t count = match(phrase, 0);
  next_ += count;
  return count != 0;
}

void TokenStream::expect(std::string_view phrase) {
  if (accept(phrase)) return;
  fail_expected(phrase.size() == 1 ? fmt::format("'{}'", phrase) : std::string(phrase));
}

ast::Name TokenStream::name(std::string_view what) {
  if (!sees_name()) fail_expected(what);
  const Location where = here();
  return {take().text, where};
}

ast::Name TokenStream::string(std::string_view what) {
  if (!sees(Token::Kind::String)) fail_expected(fmt::format("{} in single quotes", what));
  const Location where = here();
  return {take().text, where};
}

ast::Path TokenStream::path(std::string_view what) {
  const Location start = here();
  std::vector<std::string> parts{name(what).text};
  while (sees(".") && sees_name(1)) {
    take();
    parts.push_back(take().text);
  }
  return {std::move(parts), since(start)};
}

Location TokenStream::here() const {
  if (!sees(Token::Kind::End) || next_ == 0) return {file_, peek().offset, peek().length};
  const Token& last = tokens_[next_ - 1];
  return {file_, last.offset + last.length, 0};
}

Location TokenStream::since(const Location& first) const {
  const Token& last = tokens_[next_ - 1];
  return {file_, first.offset, last.offset + last.length - first.offset};
}

void TokenStream::fail_expected(std::string_view what, const std::vector<std::string>& keywords) const {
  if (sees(Token::Kind::Invalid)) fail_at(here(), peek().text);
  const std::string found =
      sees(Token::Kind::End) ? "the end of the file" : fmt::format("`{}`", excerpt(here().text()));
  const auto near = sees(Token::Kind::Word) ? near_miss(peek().text, keywords) : std::nullopt;
  fail_at(here(), fmt::format("expected {}, but found {}", what, found),
          near ? fmt::format("did you mean {}?", *near) : "");
}

void TokenStream::refuse(std::initializer_list<std::string_view> phrases) const {
  for (const std::string_view phrase : phrases) {
    if (sees(phrase)) fail_unsupported(here(), phrase);
  }
}

TokenStream::Nested::Nested(TokenStream& tokens) : tokens_(tokens) {
  if (tokens.nesting_ == kMaxNesting) {
    fail_at(tokens.here(), fmt::format("this is nested too deeply: the limit is {} levels", kMaxNesting));
  }
  ++tokens.nesting_;
}

}  // namespace weir::syntax
