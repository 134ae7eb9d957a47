#include "base/diagnostics.hpp"

#include "support/messages.hpp"

namespace weir::testing {
namespace {

Location place_of(std::string_view part, const std::string& text) {
  const auto file = std::make_shared<const SourceFile>("m.sql", text);
  return {file, static_cast<std::uint32_t>(file->text().find(part)), static_cast<std::uint32_t>(part.size())};
}

std::string error_at(const Location& where, std::string_view hint = {}) {
  return error_of([&] { fail_at(where, "wrong", hint); });
}

TEST_CASE("a diagnostic has the location, the source line, a caret and the hint") {
  CHECK(error_at(place_of("prise", "-- top\r\nSELECT prise FROM T;\r\n"), "mend it") ==
        "m.sql:2:8: error: wrong\n"
        "  SELECT prise FROM T;\n"
        "         ^~~~~\n"
        "  hint: mend it");
}

TEST_CASE("a caret counts characters, with a tab as one, and not the byte order mark") {
  CHECK(error_at(place_of("né", "\xEF\xBB\xBF\t'€' né")) == "m.sql:1:6: error: wrong\n   '€' né\n       ^~");
}

TEST_CASE("a caret stops at the end of its line, and can stand at the end of the file") {
  CHECK(error_at(place_of("b\ncd", "ab\ncd")) == "m.sql:1:2: error: wrong\n  ab\n   ^");
  Location end = place_of("ab", "ab");
  end.offset = 2;
  CHECK(error_at(end) == "m.sql:1:3: error: wrong\n  ab\n    ^");
}

TEST_CASE("a very long line is cut to the neighbourhood of the mistake") {
  const std::string error = error_at(place_of("X", std::string(5000, 'a') + "X" + std::string(5000, 'b')));
  CHECK(error == "m.sql:1:5001: error: wrong\n  " + std::string(120, 'a') + "X" + std::string(119, 'b') +
                     "\n  " + std::string(120, ' ') + "^");
}

TEST_CASE("a diagnostic about the command line has no location") {
  CHECK(error_of([] { fail_unsupported({}, "XML"); }) == "error: XML is not supported yet");
}

TEST_CASE("warnings alone do not throw, and come before the errors, each kept once") {
  Diagnostics diagnostics;
  diagnostics.warning({}, "odd");
  CHECK_NOTHROW(diagnostics.throw_if_errors());
  diagnostics.error({}, "bad");
  diagnostics.add(DiagnosticError("error: bad"));
  diagnostics.warning({}, "odd");
  CHECK(error_of([&] { diagnostics.throw_if_errors(); }) == "warning: odd\nerror: bad");
}

TEST_CASE("diagnostics stop after a hundred errors") {
  Diagnostics diagnostics;
  for (int i = 1; i <= 150; ++i) diagnostics.error({}, std::to_string(i));
  CHECK(diagnostics.is_full());
  CHECK(error_of([&] { diagnostics.throw_if_errors(); }).ends_with("error: 100\nstopped after 100 errors"));
}

TEST_CASE("a line and column give an offset, clamped to the file") {
  const SourceFile file("c.toml", "a\né = 1\n");
  CHECK(file.offset_at(2, 2) == 4);
  CHECK(file.offset_at(2, 99) == 8);
  CHECK(file.offset_at(99, 1) == 9);
  CHECK(file.line_at(1) == 1);
  CHECK(file.line_at(2) == 2);
}

}  // namespace
}  // namespace weir::testing
