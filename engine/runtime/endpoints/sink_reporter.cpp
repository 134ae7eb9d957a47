#include "runtime/endpoints/sink_reporter.hpp"

#include <array>

#include <fmt/core.h>

#include "formats/json/json_row.hpp"
#include "formats/utf8.hpp"
#include "formats/value_reader.hpp"
#include "runtime/channel/entry_copy.hpp"

namespace weir {
namespace {

struct ReasonWords {
  /// The value of the column `reason`.
  std::string_view name;
  std::string_view cause;
};

ReasonWords words_for(UnsentReason reason) {
  constexpr auto kWords =
      std::to_array<ReasonWords>({{"expired", "max_age has passed"},
                                  {"disconnected", "the connection or the request failed"},
                                  {"restarted", "the project was restarted"},
                                  {"refused", "the other side answered"},
                                  {"overflow", "too many rows wait, and there is no journal"},
                                  {"stopped", "the project is stopping"}});
  return kWords[static_cast<std::size_t>(reason)];
}

bool depends_on_errors(const plan::Plan& plan, const std::string& stream) {
  std::vector<bool> is_seen(plan.nodes.size());
  for (std::vector left{plan.streams[plan.stream_at(stream, {})].node}; !left.empty();) {
    const plan::NodeId id = left.back();
    left.pop_back();
    if (is_seen[id]) continue;
    is_seen[id] = true;
    const auto* input = plan.nodes[id].as<plan::ExternalInput>();
    if (input != nullptr && input->of == plan::ExternalInput::Of::Errors) return true;
    for (const plan::Edge& edge : plan.nodes[id].inputs) left.push_back(edge.from);
  }
  return false;
}

/// Runs the rows of one report in the input that `unsent` or `replies` names.
class ReportInput {
 public:
  ReportInput(RunningProject& project, const std::string& path, const std::string& sink_name, ReportKind kind,
              const RowLayout& sent, const SinkReport& report)
      : route_(InputRoute::of_source(project.executor().shared_plan(),
                                     find_input(project.plan(), path).value(), sink_name)),
        clock_(project.clock()),
        ingress_(route_, {}, project.instance(), clock_),
        row_(route_.source.layout.size()) {
    const RowLayout& layout = route_.source.layout;
    layout.write_defaults(row_.data());
    const Schema sent_schema = sent.schema();
    for (const Column& column : layout.columns()) {
      switch (report_column(column, kind, sent_schema)) {
        case ReportColumn::Reason: write(column, std::string(words_for(*report.reason).name)); break;
        case ReportColumn::MayHaveArrived: write(column, std::int64_t{report.may_have_arrived}); break;
        case ReportColumn::Status: write(column, std::int64_t{report.reply->status}); break;
        case ReportColumn::Body:
          if (column.type == Type::Tuple) body_tuple_ = &column;
          if (column.type == Type::String && report.reply->body_fault.empty())
            write(column, as_utf8(report.reply->body));
          break;
        case ReportColumn::OfSentRow:
          sent_columns_.push_back(sent[*find_field(sent_schema, column.name)]);
          copied_columns_.push_back(column);
          break;
        case ReportColumn::Other: json_columns_.push_back(column); break;
        case ReportColumn::Mistyped: break;
      }
    }
  }

  /// Fills the columns that come from a JSON object. Returns why some could not be read, and are NULL.
  std::string read_body(const std::string& body) {
    const JsonNode* root = parser_.parse(body);
    if (root == nullptr || root->kind != JsonNode::Kind::Object) return "";
    values_.read_object(*root, json_columns_, row_.data(), arena_);
    if (body_tuple_ != nullptr) {
      body_tuple_->place.set_null(row_.data(), false);
      values_.read_object(*root, body_tuple_->members, row_.data(), arena_);
    }
    return faults_.empty() ? "" : std::string(faults_.rejection().message);
  }

  void run(const std::byte* sent_row) {
    copy_columns(sent_columns_, sent_row, copied_columns_, row_.data());
    ingress_.push(row_.data(), ConstraintCheck::Required);
  }

 private:
  void write(const Column& column, Value value) {
    column.write(row_.data(), kept_values_.emplace_back(std::move(value)));
  }

  InputRoute route_;
  /// A copy, as a report does not end the silence after which `idle` moves the project's clock.
  LiveClock clock_;
  Ingress ingress_;
  std::vector<Column> sent_columns_;
  std::vector<Column> copied_columns_;
  std::vector<Column> json_columns_;
  const Column* body_tuple_ = nullptr;

  /// The row borrows its strings from the members after it.
  std::vector<std::byte> row_;
  std::deque<Value> kept_values_;
  Arena arena_;
  JsonParser parser_;
  ColumnFaults faults_;
  ValueReader values_{faults_, {.is_live = true, .is_from_network = true}, DecimalPoints::Trusted};
};

}  // namespace

std::string SinkReport::text(std::uint64_t rows) const {
  const std::string_view verb = reason == UnsentReason::Refused ? "accepted" : "sent";
  return fmt::format(
      "{}, as {}{}",
      may_have_arrived ? "may not have arrived" : fmt::format("{} not {}", rows == 1 ? "was" : "were", verb),
      words_for(*reason).cause, reply ? fmt::format(" {}", reply->status) : "");
}

struct SinkReporter::State {
  void run(RunningProject& project, const std::string& mark, std::uint64_t first, const Batch& rows,
           const SinkReport& report) const;

  std::string stream;
  std::string sink_name;
  RowLayout layout;
  ReportStreams streams;
  std::atomic<std::uint64_t> committed = 0;
};

void SinkReporter::State::run(RunningProject& project, const std::string& mark, std::uint64_t first,
                              const Batch& rows, const SinkReport& report) const {
  std::optional<ReportInput> replies;
  std::optional<ReportInput> unsent;
  std::vector<std::string> errors;
  if (report.reply && !streams.replies.empty()) {
    replies.emplace(project, streams.replies, sink_name, ReportKind::Reply, layout, report);
    const auto& [status, is_refusal, body, body_fault] = *report.reply;
    if (const std::string fault = body_fault.empty() ? replies->read_body(body) : body_fault; !fault.empty())
      errors.push_back(fmt::format("{}: the row's reply cannot be read in full: {}", sink_name, fault));
  }
  if (report.reason && !streams.unsent.empty()) {
    unsent.emplace(project, streams.unsent, sink_name, ReportKind::Unsent, layout, report);
  } else if (report.reason) {
    errors.push_back(fmt::format("{}: the row {}", sink_name, report.text(1)));
  }
  // Each error would come back to this sink as a longer row, without end.
  if (!errors.empty() && depends_on_errors(project.plan(), stream)) errors.clear();

  for (std::uint64_t number = first; const InputRow& entry : rows.entries()) {
    // The mark goes first, as a write to a shared table commits the journal in the middle of an input step.
    if (project.journal() != nullptr) project.journal()->writer().change_mark(mark).rows = number++;
    if (replies) replies->run(entry.row);
    if (unsent) unsent->run(entry.row);
    for (const std::string& error : errors)
      project.instance().report({stream, error, json_row(layout, entry.row)});
  }
}

SinkReporter::SinkReporter(std::shared_ptr<Worker> worker, std::string stream, std::string sink_name,
                           RowLayout layout, ReportStreams streams)
    : worker_(std::move(worker)),
      state_(new State{std::move(stream), std::move(sink_name), std::move(layout), std::move(streams)}) {}

std::string SinkReporter::mark_of(std::uint64_t run) { return fmt::format("sink:{:016x}", run); }

bool SinkReporter::wants_replies() const { return !state_->streams.replies.empty(); }

std::uint64_t SinkReporter::committed() const { return state_->committed; }

void SinkReporter::post(std::uint64_t run, std::uint64_t first, std::span<const InputRow> rows,
                        SinkReport report) const {
  const auto copy = std::make_shared<Batch>(rows.size());
  for (const InputRow& entry : rows) add_copy(entry, state_->layout, *copy);
  worker_->post([state = state_, run, first, copy, report = std::move(report)](RunningProject& project) {
    if (project.has_ended()) return;
    project.run_or_fail([&] { state->run(project, mark_of(run), first, *copy, report); });
    project.flush();
    state->committed = first + copy->rows() - 1;
  });
}

}  // namespace weir
