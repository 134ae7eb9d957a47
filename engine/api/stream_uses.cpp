#include "api/stream_uses.hpp"

#include <fmt/core.h>

#include "project/admission.hpp"
#include "weir/error.hpp"

namespace weir::detail {
namespace {

// An input writes whole rows in its old layout, so the columns that it leaves out get their old defaults.
std::optional<std::string> unfilled_column(const StreamUse& use, const Schema& columns) {
  for (const Field& column : columns) {
    const std::optional<std::size_t> old = find_field(use.columns, column.name);
    if (use.members.empty() ? old.has_value() : use.members.contains(column.name)) continue;
    if (use.members.empty()) return fmt::format("its Rows lack the new column '{}'", column.name);
    if (!column.is_optional() && (!old || use.columns[*old].is_optional()))
      return fmt::format("nothing would fill the column '{}'", column.name);
    if (old && use.columns[*old].default_value != column.default_value)
      return fmt::format("the column '{}' would change its DEFAULT", column.name);
  }
  return std::nullopt;
}

std::optional<std::string> misfit_of(const StreamUse& use, const plan::Plan& plan) {
  const std::optional<plan::StreamId> stream = plan.find_stream(use.stream);
  const std::optional<plan::InputId> input =
      use.kind == StreamUse::Kind::Input ? find_input(plan, use.stream) : std::nullopt;
  if (use.kind == StreamUse::Kind::Input && !input) return "the new code has no such input";
  if (!stream || (!input && plan.streams[*stream].role == plan::Stream::Role::Table))
    return "the new code has no such stream";
  const Schema& columns = plan.schema_of(*stream);
  for (const Field& old : use.columns) {
    if (!use.members.empty() && !use.members.contains(old.name)) continue;
    const std::optional<std::size_t> now = find_field(columns, old.name);
    if (!now) return fmt::format("the new code lacks the column '{}'", old.name);
    if (columns[*now].type != old.type) return fmt::format("the column '{}' would change its type", old.name);
  }
  return input ? unfilled_column(use, input_layout(plan, *input).schema()) : std::nullopt;
}

}  // namespace

StreamUse StreamUse::of(Kind kind, const plan::Plan& plan, plan::StreamId stream, MatchTarget target) {
  const std::string& path = plan.streams[stream].path;
  const std::optional<plan::InputId> input = kind == Kind::Input ? find_input(plan, path) : std::nullopt;
  StreamUse use{kind, path, input ? input_layout(plan, *input).schema() : plan.schema_of(stream)};
  if (const auto* shape = std::get_if<StructShape>(&target)) {
    for (const MemberInfo& member : shape->members) use.members.emplace(member.name);
  }
  return use;
}

std::shared_ptr<const StreamUse> StreamUses::add(StreamUse use) {
  const std::scoped_lock lock(mutex_);
  if (!plan_ || misfit_of(use, *plan_))
    throw Error(fmt::format("a deploy or an undeploy is changing {}/{} just now", project_, use.stream));
  std::erase_if(uses_, [](const auto& each) { return each.expired(); });
  auto added = std::make_shared<const StreamUse>(std::move(use));
  uses_.push_back(added);
  return added;
}

void StreamUses::require(std::shared_ptr<const plan::Plan> plan) {
  const std::scoped_lock lock(mutex_);
  for (const std::weak_ptr<const StreamUse>& each : uses_) {
    if (const std::shared_ptr use = each.lock()) check(*use, plan.get());
  }
  plan_ = std::move(plan);
}

void StreamUses::reset(std::shared_ptr<const plan::Plan> plan) {
  const std::scoped_lock lock(mutex_);
  plan_ = std::move(plan);
}

void StreamUses::check(const StreamUse& use, const plan::Plan* plan) const {
  const std::optional<std::string> misfit = plan != nullptr ? misfit_of(use, *plan) : "the project would end";
  if (!misfit) return;
  throw Error(fmt::format("{} {}/{} is alive, and {}\n  hint: destroy it first",
                          use.kind == StreamUse::Kind::Input ? "a RuntimeInput for" : "a subscription to",
                          project_, use.stream, *misfit));
}

}  // namespace weir::detail
