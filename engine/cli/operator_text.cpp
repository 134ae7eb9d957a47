#include "cli/operator_text.hpp"

#include <fmt/core.h>

#include "base/overloaded.hpp"
#include "base/text.hpp"
#include "formats/value_text.hpp"

namespace weir::cli {
namespace {

using Keys = std::vector<plan::Expr>;

std::string by(const Keys& keys) {
  std::vector<std::string> texts;
  for (const plan::Expr& key : keys) texts.push_back(key->where.file ? excerpt(key->where.text()) : "a key");
  return keys.empty() ? "" : " by " + joined(texts);
}

std::string for_each_key(std::string_view kept, const Keys& keys) {
  return fmt::format("{}{}", kept, keys.empty() ? "" : " for each key, with no bound");
}

OperatorText describe(const plan::Entrance& entrance) {
  if (entrance.of == plan::Entrance::Of::Rows) return {"input"};
  return {entrance.of == plan::Entrance::Of::Rejects ? "rejected rows" : "row errors"};
}

OperatorText describe(const plan::Group& group) {
  if (!group.width) return {"running group" + by(group.keys), for_each_key("aggregates", group.keys)};
  return {fmt::format("tumbling window of {}{}", interval_in_words(*group.width), by(group.keys)),
          "the groups of the open window"};
}

std::string state_of(const plan::Frame& frame) {
  if (frame.extent == ast::Window::Extent::Range)
    return "the rows of the last " + interval_in_words(frame.preceding);
  if (frame.extent != ast::Window::Extent::Rows) return for_each_key("aggregates", frame.keys);
  return for_each_key(counted(static_cast<std::uint64_t>(frame.preceding) + 1, "row"), frame.keys);
}

OperatorText describe(const plan::Window& window) {
  std::vector<std::string> actions;
  std::vector<std::string> states;
  for (const plan::Frame& frame : window.frames) {
    actions.push_back("frame" + by(frame.keys));
    states.push_back(state_of(frame));
  }
  return {joined(actions, " and "), joined(states, "; ")};
}

OperatorText describe(const plan::AsOfJoin& join) {
  return {fmt::format("as-of {}join{}", join.keeps_unmatched ? "left " : "", by(join.left_keys)),
          for_each_key(join.strict_times.empty() ? "the latest row" : "the latest two rows", join.left_keys)};
}

}  // namespace

OperatorText describe_operator(const plan::Node& node) {
  return std::visit(
      Overloaded{[](const plan::Confluence&) { return OperatorText{"stream"}; },
                 [](const plan::Screen&) { return OperatorText{"check of constraints"}; },
                 [](const plan::Unnest&) { return OperatorText{"unnest"}; },
                 [&](const plan::Select&) { return OperatorText{node.condition ? "filter" : "projection"}; },
                 [](const auto& operation) { return describe(operation); }},
      node.operation);
}

}  // namespace weir::cli
