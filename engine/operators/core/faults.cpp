#include "operators/core/faults.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/text.hpp"
#include "formats/json/json_row.hpp"

namespace weir {
namespace {

constexpr std::uint64_t kRowsLoggedInFull = 5;
constexpr std::size_t kMaxLoggedBytes = 1000;
constexpr std::size_t kMaxRecentFaults = 100;
// A row whose text has doubled until it failed would take gigabytes to report.
constexpr std::size_t kMaxShownRowBytes = std::size_t{32} << 20U;

bool is_power_of_ten(std::uint64_t number) {
  while (number % 10 == 0) number /= 10;
  return number == 1;
}

void assign_shortened(std::string& to, std::string_view text) {
  std::size_t end = std::min(text.size(), kMaxLoggedBytes);
  while (end > 0 && end < text.size() && is_utf8_continuation(text[end])) --end;
  to.assign(text, 0, end).append(end < text.size() ? "..." : "");
}

std::string_view words_before_row(Dropped dropped) {
  if (dropped == Dropped::Row) return "; dropped the row ";
  return dropped == Dropped::Result ? "; dropped the result for " : "; at the row ";
}

}  // namespace

ErrorWriter::ErrorWriter(const OperatorSetup& setup)
    : FaultWriter(setup, setup.node.as<plan::ExternalInput>()->is_queried),
      scheduler_(setup.execution_context.scheduler),
      rank_(setup.rank) {}

void ErrorWriter::add(Rank failed, std::string_view statement, std::string_view message,
                      std::string_view json) {
  const RowLayout& layout = outlet().layout();
  Arena& arena = queued().arena();
  std::byte* row = arena.allocate(layout.size());
  std::memset(row, 0, layout.size());
  layout[0].write(row, context().now == kNoTime ? Value() : Value(context().now));
  std::size_t column = 1;
  for (const std::string_view text : {statement, message, json}) {
    layout[column++].place.store(row, Text::of(arena.copy(text)));
  }
  errors_.emplace_back(failed, row);
  scheduler_.wake(rank_);
}

void ErrorWriter::take_waiting_rows() {
  std::ranges::stable_sort(errors_, {}, &std::pair<Rank, const std::byte*>::first);
  for (const auto& [failed, row] : errors_) receive(row);
  errors_.clear();
}

void Faults::row_error(Rank failed, const Location& statement, std::string_view message,
                       const RowLayout& layout, const std::byte* row, Dropped dropped) {
  const bool is_shown = size_with_strings(layout, row) <= kMaxShownRowBytes;
  error(failed, statement, message, is_shown ? json_row(layout, row) : "{}", dropped);
}

void Faults::error(Rank failed, const Location& statement, std::string_view cause, const std::string& json,
                   Dropped dropped) {
  ++counts_.failed;
  const std::string place = statement.file ? statement.file_and_line() : "";
  std::string message(cause);
  for (const std::string& value : given_values_) {
    // What the row itself holds is data, even if a parameter has the same value.
    if (json.find(value) == std::string::npos) mask_value(message, value);
  }
  ++failures_[failed];
  // The error is published even with no reader, so that the stream numbers its rows the same way in every
  // run.
  if (errors_->runs_after(failed)) errors_->add(failed, place, message, json);
  // ERRORS carries the row unmasked, like any stream. The log and the status are messages, so they are masked
  // in full.
  std::string row = json;
  for (const std::string& value : given_values_) {
    mask_value(message, value);
    mask_value(row, value);
  }
  record_recent("", place, message, row);
  if (errors_->runs_after(failed) && errors_->is_read()) return;
  std::string shown;
  assign_shortened(shown, row);
  log_unread(place.empty() ? "failed" : "failed at " + place,
             fmt::format("{}{}{}{}{}", place, place.empty() ? "" : ": ", message,
                         json.empty() ? "" : words_before_row(dropped), shown));
}

void Faults::count_reject(bool is_read, const std::string& stream, const Rejection& why,
                          const RowOrigin& origin) {
  ++counts_.rejected;
  record_recent(stream, origin.source, why.message, origin.raw);
  if (is_read) return;
  log_unread("rejected by " + stream, fmt::format("{}: {}; {} rejected the row `{}`", origin.source,
                                                  why.message, stream, excerpt(origin.raw)));
}

void Faults::record_recent(std::string_view stream, std::string_view place, std::string_view message,
                           std::string_view row) {
  RecentFault& fault = recent_.size() < kMaxRecentFaults ? recent_.emplace_back() : recent_[oldest_++];
  oldest_ %= kMaxRecentFaults;
  fault.time = context_.now;
  fault.stream = stream;
  assign_shortened(fault.place, place);
  assign_shortened(fault.message, message);
  assign_shortened(fault.row, row);
}

std::vector<RecentFault> Faults::recent() const {
  std::vector<RecentFault> faults = recent_;
  std::ranges::rotate(faults, faults.begin() + static_cast<std::ptrdiff_t>(oldest_));
  return faults;
}

void Faults::log_unread(const std::string& subject, std::string_view message) {
  ++counts_.unread;
  Tally& tally = unread_[subject];
  if (++tally.rows <= kRowsLoggedInFull) {
    log_.warning(message);
  } else if (is_power_of_ten(tally.rows)) {
    log_.warning(fmt::format("{} {} so far", counted(tally.rows, "row"), subject));
  } else {
    return;
  }
  tally.logged = tally.rows;
}

void Faults::log_totals() {
  for (auto& [subject, tally] : unread_) {
    if (tally.logged != tally.rows)
      log_.warning(fmt::format("{} {} in all", counted(tally.rows, "row"), subject));
    tally.logged = tally.rows;
  }
}

}  // namespace weir
