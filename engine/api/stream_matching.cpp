#include "api/stream_matching.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "api/row_data.hpp"
#include "base/text.hpp"
#include "plan/modules/stream_binder.hpp"
#include "runtime/channel/batch_state.hpp"
#include "schema/binding_rules.hpp"
#include "schema/constraints.hpp"
#include "schema/row_copy.hpp"
#include "weir/error.hpp"

namespace weir::detail {
namespace {

/// Copies pushed Rows into the layout of an input. A Row of another stream is mapped by column name.
class PushedRowWriter final : public DynamicRowWriter {
 public:
  /// If `strings` is set, each row's strings are copied into it, as a callback may change the Row that is
  /// being pushed.
  PushedRowWriter(std::string owner, std::shared_ptr<const RowLayout> own, Schema required,
                  std::shared_ptr<Arena> strings)
      : owner_(std::move(owner)),
        own_(std::move(own)),
        required_(std::move(required)),
        strings_(std::move(strings)) {}

  void write(std::byte* row, const Row& from) const override {
    const RowData& data = RowData::of(from);
    if (data.shared_layout() == own_) {
      copy_words(row, data.bytes(), own_->size());
    } else {
      const std::shared_ptr mapping = mapping_from(data.shared_layout());
      own_->write_defaults(row);
      copy_columns(mapping->from, data.bytes(), mapping->to, row);
    }
    if (strings_) keep_strings(*own_, row, *strings_);
  }

 private:
  struct Mapping {
    std::shared_ptr<const RowLayout> source;
    std::vector<Column> from = {};
    std::vector<Column> to = {};
  };

  std::shared_ptr<const Mapping> mapping_from(const std::shared_ptr<const RowLayout>& source) const {
    const std::scoped_lock lock(mutex_);
    if (last_mapping_ && last_mapping_->source == source) return last_mapping_;
    const ColumnMapping columns = map_columns(source->schema(), required_, Unmatched::TakeDefault);
    Mapping mapping{source};
    for (std::size_t i = 0; i < columns.sources.size(); ++i) {
      if (!columns.sources[i]) continue;
      mapping.from.push_back((*source)[*columns.sources[i]]);
      mapping.to.push_back((*own_)[i]);
    }
    std::vector<std::string> faults = columns.warnings();
    for (const std::string& column : columns.unfilled)
      faults.push_back(fmt::format("column '{}' cannot be NULL, and the row has no such field", column));
    if (!faults.empty())
      throw Error(fmt::format("the row does not fit {}:\n    {}", owner_, joined(faults, "\n    ")));
    return last_mapping_ = std::make_shared<const Mapping>(std::move(mapping));
  }

  std::string owner_;
  std::shared_ptr<const RowLayout> own_;
  Schema required_;
  std::shared_ptr<Arena> strings_;
  mutable std::mutex mutex_;
  mutable std::shared_ptr<const Mapping> last_mapping_;
};

/// Presents a stream's rows to a subscriber as one reused Row, without copying their strings.
class SubscribedRowViewer final : public DynamicRowViewer {
 public:
  SubscribedRowViewer(const RowLayout& source_layout, std::shared_ptr<const RowLayout> own)
      : source_layout_(source_layout), row_(RowData::row(std::move(own))) {}

  const Row& view(const std::byte* row) override {
    RowData::of(row_).borrow(source_layout_, row);
    return row_;
  }

 private:
  const RowLayout& source_layout_;
  Row row_;
};

// Appends the path of each column, or member of one, that none of `members` fills.
void add_unfilled(std::span<const MemberInfo> members, const std::vector<Column>& columns,
                  std::vector<std::string>& paths) {
  for (const Column& column : columns) {
    const auto member = std::ranges::find(members, column.name, &MemberInfo::name);
    if (member != members.end()) {
      add_unfilled(member->members, column.elements ? column.elements->columns() : column.members, paths);
    } else if (!column.type.is_capture()) {
      paths.push_back(fmt::format("'{}'", column.path));
    }
  }
}

void warn_of_unfilled(const ExecutorSession& session, const StructShape& shape, const RowLayout& layout,
                      std::string_view owner) {
  std::vector<std::string> paths;
  add_unfilled(shape.members, layout.columns(), paths);
  if (paths.empty()) return;
  session.warn_once(fmt::format(
      "the struct that is pushed to {} has no member {}, so every row has NULL or the DEFAULT there\n"
      "  hint: only the members that WEIR_FIELDS lists are pushed",
      owner, joined(paths)));
}

}  // namespace

StructMatch match_writer(MatchTarget target, const RowLayout& layout, std::shared_ptr<const RowLayout> own,
                         const std::string& owner, StructUse use) {
  if (const auto* shape = std::get_if<StructShape>(&target)) return match_struct(*shape, layout, owner, use);
  StructMatch match{.may_break_constraints = std::ranges::any_of(layout.columns(), has_constraints),
                    .lists = use == StructUse::Push ? std::make_shared<Arena>() : nullptr};
  std::get<DynamicRowConverters*>(target)->writer =
      std::make_shared<PushedRowWriter>(owner, std::move(own), layout.schema(), match.lists);
  return match;
}

void match_reader(MatchTarget target, const RowLayout& layout, std::shared_ptr<const RowLayout> own,
                  const std::string& owner) {
  if (const auto* shape = std::get_if<StructShape>(&target)) {
    match_struct(*shape, layout, owner, StructUse::Subscribe);
  } else {
    std::get<DynamicRowConverters*>(target)->viewer =
        std::make_shared<SubscribedRowViewer>(layout, std::move(own));
  }
}

plan::StreamId stream_to_read(const plan::Plan& plan, std::string_view stream) {
  const plan::StreamId id = plan.stream_at(stream, {});
  plan::check_is_stream(plan.streams[id], {});
  return id;
}

MatchedInput match_input(const ExecutorSession& session, std::string_view stream, MatchTarget target,
                         StructUse use) {
  const plan::Plan& plan = session.executor().plan();
  const plan::StreamId id = plan.stream_at(stream, {});
  const Executor::Port& port = session.executor().port(plan.input_of(id, {}));
  // A Row of the stream has its computed columns too, and so is mapped by name.
  const auto own = port.computed ? std::make_shared<const RowLayout>(port.layout) : session.layout_of(id);
  const std::string owner = fmt::format("the stream {}", stream);
  StructMatch match = match_writer(target, port.layout, own, owner, use);
  if (const auto* shape = std::get_if<StructShape>(&target))
    warn_of_unfilled(session, *shape, port.layout, owner);
  return {port, std::move(match)};
}

plan::StreamId match_subscriber(const ExecutorSession& session, std::string_view stream, MatchTarget target) {
  const Executor& executor = session.executor();
  const plan::StreamId id = stream_to_read(executor.plan(), stream);
  match_reader(target, executor.graph().stream(id).layout(), session.layout_of(id),
               fmt::format("the stream {}", stream));
  return id;
}

Row new_row(const ExecutorSession& session, std::string_view stream) {
  return RowData::row(session.layout_of(session.executor().plan().stream_at(stream, {})));
}

RowBatch new_batch(const ExecutorSession& session, std::string_view stream) {
  return BatchState::owning(session.layout_of(session.executor().plan().stream_at(stream, {})));
}

}  // namespace weir::detail
