#include "base/diagnostics.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/text.hpp"

namespace weir {
namespace {

constexpr std::size_t kMaxDiagnostics = 100;
constexpr std::size_t kContextBytes = 120;

std::size_t start_of_character(std::string_view line, std::size_t at) {
  while (at > 0 && at < line.size() && is_utf8_continuation(line[at])) --at;
  return at;
}

// The line, cut to the neighbourhood of the mistake, with a caret under it.
std::string quoted_line(std::string_view line, std::size_t at, std::size_t length) {
  const std::size_t from = start_of_character(line, at - std::min(at, kContextBytes));
  const std::size_t to = start_of_character(line, std::min(line.size(), at + kContextBytes));
  std::string shown(line.substr(from, to - from));
  std::ranges::replace_if(shown, [](char c) { return static_cast<unsigned char>(c) < ' '; }, ' ');
  const std::size_t indent = characters_in(line.substr(from, at - from));
  const std::size_t width = characters_in(line.substr(at, std::min(length, to - std::min(to, at))));
  return fmt::format("\n  {}\n  {:{}}{:~<{}}", shown, "", indent, "^", std::max<std::size_t>(width, 1));
}

std::string rendered(std::string_view severity, const Location& where, std::string_view cause,
                     std::string_view hint) {
  std::string text = fmt::format("{}: {}", severity, cause);
  if (where.file) {
    const std::uint32_t number = where.file->line_at(where.offset);
    const std::size_t line_start = where.file->line_start(number);
    const std::size_t line_end = line_start + where.file->line_text(number).size();
    const std::size_t begin = std::min<std::size_t>(where.offset, line_end);
    const std::size_t end = std::min(begin + where.length, line_end);
    const std::size_t column = characters_in(where.file->text().substr(line_start, begin - line_start)) + 1;
    const std::string line = where.file->masked_text(line_start, line_end);
    // Measured from the end, so that a location inside a secret falls on the start of its mask.
    const std::size_t at = line.size() - where.file->masked_text(begin, line_end).size();
    text = fmt::format("{}:{}: {}{}", where.file_and_line(), column, text,
                       quoted_line(line, at, where.file->masked_text(begin, end).size()));
  }
  if (!hint.empty()) text += fmt::format("\n  hint: {}", hint);
  return text;
}

void keep_once(std::vector<std::string>& kept, std::string text) {
  if (kept.size() < kMaxDiagnostics && std::ranges::find(kept, text) == kept.end()) {
    kept.push_back(std::move(text));
  }
}

}  // namespace

void fail_at(const Location& where, std::string_view cause, std::string_view hint) {
  throw DiagnosticError(rendered("error", where, cause, hint));
}

void fail_unsupported(const Location& where, std::string_view what, std::string_view hint) {
  fail_at(where, fmt::format("{} is not supported yet", what), hint);
}

void Diagnostics::add(const DiagnosticError& error) { keep_once(errors_, error.what()); }

void Diagnostics::add(const Diagnostics& others) {
  for (const std::string& error : others.errors_) keep_once(errors_, error);
  for (const std::string& warning : others.warnings_) keep_once(warnings_, warning);
}

void Diagnostics::error(const Location& where, std::string_view cause, std::string_view hint) {
  keep_once(errors_, rendered("error", where, cause, hint));
}

void Diagnostics::warning(const Location& where, std::string_view cause, std::string_view hint) {
  keep_once(warnings_, rendered("warning", where, cause, hint));
}

void Diagnostics::mask(std::string_view secret) {
  for (const auto& [texts, severity] : {std::pair(&errors_, "error: "), std::pair(&warnings_, "warning: ")}) {
    for (std::string& text : *texts) {
      // Only the cause is masked, as the caret must stay under its part of the quoted line.
      const std::size_t begin = std::min(text.find(severity), text.size());
      const std::size_t length = std::min(text.find("\n  ", begin), text.size()) - begin;
      std::string cause = text.substr(begin, length);
      mask_value(cause, secret);
      text.replace(begin, length, cause);
    }
  }
}

bool Diagnostics::is_full() const { return errors_.size() == kMaxDiagnostics; }

void Diagnostics::throw_if_errors() const {
  if (!has_errors()) return;
  std::vector<std::string> all = warnings_;
  all.insert(all.end(), errors_.begin(), errors_.end());
  if (is_full()) all.push_back(fmt::format("stopped after {} errors", kMaxDiagnostics));
  throw DiagnosticError(joined(all, "\n"));
}

}  // namespace weir
