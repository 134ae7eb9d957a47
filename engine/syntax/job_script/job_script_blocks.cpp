#include "syntax/job_script/job_script_blocks.hpp"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "base/diagnostics.hpp"
#include "base/text.hpp"
#include "syntax/job_script/job_script_lexer.hpp"
#include "syntax/token_stream.hpp"

namespace weir::syntax {
namespace {

constexpr auto kProperties =
    std::to_array<std::string_view>({"NAME", "CONNECTOR", "TYPE", "KEY", "NULLABLE", "DEFAULTVALUE", "LENGTH",
                                     "PRECISION", "COMMENT", "PATTERN"});

// Refuses a known word in the wrong letter case, which would otherwise be silently skipped as unknown.
void refuse_other_case(const ScriptToken& word, bool may_be_property) {
  const auto refuse = [&](std::string_view known) {
    if (word.text != known && equal_ignoring_case(word.text, known))
      fail_at(word.where, fmt::format("'{}' is written {}", word.text, known));
  };
  refuse("addSchema");
  refuse("addColumn");
  if (may_be_property) std::ranges::for_each(kProperties, refuse);
}

class BlockFinder {
 public:
  explicit BlockFinder(const std::shared_ptr<const SourceFile>& file) : tokens_(tokenize_job_script(file)) {}

  std::vector<ScriptBlock> find() {
    read_contents(nullptr, 0);
    if (sees(ScriptToken::Kind::Close)) fail_at(tokens_[next_].where, "this } closes no block");
    return std::move(schemas_);
  }

 private:
  bool sees(ScriptToken::Kind kind, std::size_t ahead = 0) const {
    return tokens_[std::min(next_ + ahead, tokens_.size() - 1)].kind == kind;
  }

  bool sees_block_name() const {
    return sees(ScriptToken::Kind::Word) &&
           (tokens_[next_].text == "addSchema" || tokens_[next_].text == "addColumn");
  }

  /// Reads a block's contents, up to its closing brace. `block` is null if the block is being skipped.
  void read_contents(ScriptBlock* block, int depth) {
    while (!sees(ScriptToken::Kind::Close) && !sees(ScriptToken::Kind::End)) {
      const bool follows_colon = next_ > 0 && tokens_[next_ - 1].kind == ScriptToken::Kind::Colon;
      const bool is_block_name = sees_block_name();
      const ScriptToken& token = tokens_[next_++];
      if (token.kind == ScriptToken::Kind::Word && !follows_colon) refuse_other_case(token, block != nullptr);
      if (token.kind == ScriptToken::Kind::Open) {
        read_block(block, depth + 1);
      } else if (is_block_name) {
        if (!follows_colon && !sees(ScriptToken::Kind::Open))
          fail_at(token.where, fmt::format("expected {{ after {}", token.text));
      } else if (block != nullptr && token.kind == ScriptToken::Kind::Word && !follows_colon &&
                 std::ranges::find(kProperties, token.text) != kProperties.end()) {
        read_property(token, *block);
      }
    }
  }

  void read_block(ScriptBlock* outer, int depth) {
    const Location& brace = tokens_[next_ - 1].where;
    if (depth > kMaxNesting)
      fail_at(brace, fmt::format("this is nested too deeply: the limit is {} levels", kMaxNesting));
    const ScriptToken& before = tokens_[std::max<std::size_t>(next_, 2) - 2];
    ScriptBlock block{{before.kind == ScriptToken::Kind::Word ? before.text : "", before.where}};
    const bool is_schema = block.keyword.text == "addSchema";
    const bool is_column = block.keyword.text == "addColumn" && outer != nullptr;
    if (is_column && outer->keyword.text == "addColumn")
      fail_at(outer->keyword.where, "this addColumn is not closed before the next", "add its }");
    const std::size_t position = schemas_.size();
    if (is_schema) schemas_.emplace_back();
    read_contents(is_schema || is_column ? &block : nullptr, depth);
    if (!sees(ScriptToken::Kind::Close)) fail_at(brace, "this { is never closed");
    ++next_;
    if (is_schema) {
      schemas_[position] = std::move(block);
    } else if (is_column) {
      outer->columns.push_back(std::move(block));
    }
  }

  void read_property(const ScriptToken& key, ScriptBlock& block) {
    if (!sees(ScriptToken::Kind::Colon)) fail_at(key.where, fmt::format("expected ':' after {}", key.text));
    const bool is_bare = sees(ScriptToken::Kind::Word, 1) && !sees(ScriptToken::Kind::Colon, 2) &&
                         !sees(ScriptToken::Kind::Open, 2);
    if (!is_bare && !sees(ScriptToken::Kind::String, 1))
      fail_at(key.where, fmt::format("{} has no value", key.text));
    const ScriptToken& value = tokens_[next_ + 1];
    next_ += 2;
    if (sees(ScriptToken::Kind::String) ||
        (sees(ScriptToken::Kind::Word) && !sees(ScriptToken::Kind::Colon, 1) &&
         !sees(ScriptToken::Kind::Open, 1) && !sees_block_name()))
      fail_at(tokens_[next_].where, fmt::format("expected a key, as {} has its value already", key.text),
              "a key has ':' after it, and a value with spaces or commas stands in quotes");
    if (!block.properties.emplace(key.text, ast::Name{value.text, value.where}).second)
      fail_at(key.where, fmt::format("this {} has {} twice", block.keyword.text, key.text));
  }

  std::vector<ScriptToken> tokens_;
  std::size_t next_ = 0;
  std::vector<ScriptBlock> schemas_;
};

}  // namespace

std::vector<ScriptBlock> schema_blocks(const std::shared_ptr<const SourceFile>& file) {
  return BlockFinder(file).find();
}

}  // namespace weir::syntax
