// Compiler-style errors and warnings, which quote the source line that caused them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <weir/error.hpp>

#include "base/source_file.hpp"

namespace weir {

/// An error whose text is fully rendered: location, "error:", cause, source line, caret and hint.
class DiagnosticError : public Error {
 public:
  using Error::Error;
};

/// Throws a DiagnosticError.
[[noreturn]] void fail_at(const Location& where, std::string_view cause, std::string_view hint = {});

/// Throws a DiagnosticError for a feature that is not implemented yet.
[[noreturn]] void fail_unsupported(const Location& where, std::string_view what, std::string_view hint = {});

/// Collects errors and warnings, so that one run reports them all. Duplicates are dropped.
class Diagnostics {
 public:
  void add(const DiagnosticError& error);
  void add(const Diagnostics& others);
  void error(const Location& where, std::string_view cause, std::string_view hint = {});
  void warning(const Location& where, std::string_view cause, std::string_view hint = {});
  /// Masks a value in the causes collected so far.
  void mask(std::string_view secret);

  bool has_errors() const { return !errors_.empty(); }
  /// Whether there are so many errors that looking for more is pointless.
  bool is_full() const;
  const std::vector<std::string>& warnings() const { return warnings_; }

  /// Throws one DiagnosticError that holds all the warnings and errors, if there is an error.
  void throw_if_errors() const;

 private:
  std::vector<std::string> errors_;
  std::vector<std::string> warnings_;
};

}  // namespace weir
