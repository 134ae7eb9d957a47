#include "docs/transcript.hpp"

#include "docs/markdown.hpp"
#include "docs/wildcard.hpp"
#include "support/messages.hpp"

namespace weir::testing {
namespace {

std::string console(const std::string& lines) { return "```console\n" + lines + "\n```\n"; }

/// Returns "line: message" for each fault of the transcript.
std::string faults_of(const std::string& markdown) {
  std::string text;
  for (const auto& [line, message] : run_transcript(markdown).faults)
    text += std::to_string(line) + ": " + message;
  return text;
}

bool passes(const std::string& lines) { return faults_of(console(lines)).empty(); }

TEST_CASE("a transcript writes the files that it names, and runs its commands beside them") {
  const TranscriptResult result =
      run_transcript("Save `this` as `in/a.csv`:\n\n```csv\nx\n1\n```\n" +
                         console("$ cp in/a.csv \\\n  b.csv\n$ cat b.csv; echo \"$WORD\"\nx\n1\nit's"),
                     {{"WORD", "it's"}});
  CHECK(result.commands_run == 2);
  CHECK(result.faults.empty());
}

TEST_CASE("wrong output fails a transcript, at the command's line") {
  CHECK(faults_of(console("$ true\n$ echo a\nb")) == "3: $ echo a\n--- expected\nb\n--- found\na\n[exit 0]");
  CHECK_FALSE(passes("$ echo a"));
  CHECK_FALSE(passes("$ true\na"));
}

TEST_CASE("a transcript shows standard error after standard output") {
  CHECK(passes("$ echo a >&2; echo b\nb\na"));
  CHECK_FALSE(passes("$ echo a >&2; echo b\na\nb"));
}

TEST_CASE("a transcript must state each status but 0") {
  CHECK(passes("$ exit 2\n[exit 2]"));
  CHECK_FALSE(passes("$ exit 2\n[exit 1]"));
  CHECK_FALSE(passes("$ true\n[exit 1]"));
  CHECK_FALSE(passes("$ exit 2\n..."));
  CHECK_FALSE(passes("$ false | cat"));
}

TEST_CASE("an example that nothing checks fails a transcript") {
  CHECK(faults_of("Like so:\n```sql\nSELECT\n```\n") == "2: this block names no file, so nothing checks it");
  CHECK(faults_of("`a.sql`:\n```sql\nSELECT\n```\n") == "2: no command follows this file");
  CHECK(faults_of("```console\n$ true\n") == "1: this block is never closed");
  CHECK(faults_of(console("weir --version")) == "1: a console block starts with a command");
  CHECK(faults_of("```text\nSELECT item\n```\n").empty());
}

TEST_CASE("a wildcard within a line stays in that line") {
  CHECK(lines_match(Lines{"in ... s (...)"}, Lines{"in 1 s 2 s (fast)"}));
  CHECK_FALSE(lines_match(Lines{"in ... s"}, Lines{"in 1 ms."}));
  CHECK_FALSE(lines_match(Lines{"in ... s"}, Lines{"on 1 s"}));
  CHECK_FALSE(lines_match(Lines{"a..."}, Lines{"a", "b"}));
}

TEST_CASE("a wildcard alone stands for any number of lines") {
  CHECK(lines_match(Lines{"a", "...", "b"}, Lines{"a", "b"}));
  CHECK(lines_match(Lines{"a", "...", "b"}, Lines{"a", "b", "c", "b"}));
  CHECK_FALSE(lines_match(Lines{"a", "...", "b"}, Lines{"a", "b", "c"}));
}

TEST_CASE("linked_paths returns the paths of links, without anchors and URLs") {
  CHECK(linked_paths("[a](a.md#top), [b](#here), [c](https://example.com), [d](../d)") ==
        Lines{"a.md", "../d"});
  CHECK(linked_paths("```cpp\n[](int n) {}\n```\n[a](a.md)") == Lines{"a.md"});
}

}  // namespace
}  // namespace weir::testing
