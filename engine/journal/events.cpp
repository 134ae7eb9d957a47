#include "journal/events.hpp"

#include <algorithm>
#include <cstring>

#include "weir/error.hpp"

namespace weir::journal {
namespace {

// Tags 0 to 3 are rows, and are made of these two bits.
constexpr std::uint64_t kHasOrigin = 1;
constexpr std::uint64_t kHasRejection = 2;
enum Tag : std::uint8_t {
  kRowContext = 4,
  kSource,
  kStore,
  kDeploy,
  kClock,
  kSinkError = 14,
  kDeployWithState
};

// The flags of a row context.
constexpr std::uint64_t kIsLive = 1;
constexpr std::uint64_t kIsWarmUp = 2;

void write_change(BinaryWriter& out, const StoreEvent::Change& change) {
  out.text(change.row);
  out.number(change.removes ? 1 : 0);
  out.number(change.version);
}

StoreEvent::Change read_change(BinaryReader& in) {
  return {std::string(in.text()), in.number() != 0, in.number()};
}

}  // namespace

void EventWriter::clear() {
  bytes_.clear();
  latest_time_ = 0;
  latest_context_.reset();
}

// Writes the time as a zigzag-encoded difference from the previous time.
void EventWriter::add_time(Nanos time) {
  const std::uint64_t step = static_cast<std::uint64_t>(time) - static_cast<std::uint64_t>(latest_time_);
  out_.number((step << 1U) ^ -(step >> 63U));
  latest_time_ = time;
}

Nanos EventReader::read_time() {
  const std::uint64_t number = in_.number();
  return latest_time_ =
             static_cast<Nanos>(static_cast<std::uint64_t>(latest_time_) + ((number >> 1U) ^ -(number & 1U)));
}

void EventWriter::add_rows(std::uint64_t source_number, Delivery delivery, std::span<const InputRow> rows,
                           const SourceDescriptor& source) {
  const std::uint64_t flags = (delivery.is_live ? kIsLive : 0) | (delivery.is_warm_up ? kIsWarmUp : 0);
  if (const std::tuple context(source_number, delivery.priority, flags); latest_context_ != context) {
    latest_context_ = context;
    for (const std::uint64_t number :
         {std::uint64_t{kRowContext}, source_number, std::uint64_t{delivery.priority}, flags})
      out_.number(number);
  }
  const auto is_bare = [&](const InputRow& row) {
    return !source.carries_times && row.origin == nullptr && row.rejection == nullptr;
  };
  while (!rows.empty()) {
    // A bare row's event is the tag 0, and its columns.
    const std::span bare(rows.begin(), std::ranges::find_if_not(rows, is_bare));
    if (bare.empty()) {
      add_row(rows.front(), source);
    } else {
      BinaryWriter::Buffer buffer(out_);
      for (const InputRow& row : bare) {
        buffer.byte(0);
        buffer.row(source.layout.columns(), row.row);
      }
      buffer.flush();
    }
    rows = rows.subspan(std::max<std::size_t>(bare.size(), 1));
  }
}

void EventWriter::add_row(const InputRow& row, const SourceDescriptor& source) {
  out_.number((row.origin != nullptr ? kHasOrigin : 0) | (row.rejection != nullptr ? kHasRejection : 0));
  if (source.carries_times) {
    add_time(row.time);
    add_time(row.claimed_time);
  }
  if (row.origin != nullptr) {
    out_.text(row.origin->source);
    out_.text(row.origin->raw);
  }
  if (row.rejection != nullptr) {
    out_.number(static_cast<std::uint64_t>(row.rejection->code));
    out_.text(row.rejection->message);
  }
  out_.row(source.layout.columns(), row.row);
}

void EventWriter::add(const SourceEvent& event) {
  out_.number(kSource);
  out_.number(event.number);
  out_.text(event.source.input);
  out_.text(event.source.name);
  out_.number(event.source.carries_times ? 1 : 0);
  out_.schema(event.source.layout.schema());
}

void EventWriter::add(const ClockEvent& event) {
  out_.number(kClock + static_cast<std::uint64_t>(event.kind));
  add_time(event.time);
}

void EventWriter::add(const StoreEvent& event) {
  out_.number(kStore);
  out_.text(event.table);
  out_.schema(event.schema);
  out_.number(!event.write ? 0 : event.is_applied ? 2 : 1);
  if (event.write) write_change(out_, *event.write);
  out_.number(event.steps.size());
  for (const auto& [is_reload, changes] : event.steps) {
    out_.number(is_reload ? 1 : 0);
    out_.number(changes.size());
    for (const StoreEvent::Change& change : changes) write_change(out_, change);
  }
}

void EventWriter::add(const DeployEvent& event) {
  out_.number(event.state.empty() ? kDeploy : kDeployWithState);
  out_.text(event.code);
  out_.number(event.drops.size());
  for (const std::string& name : event.drops) out_.text(name);
  if (!event.state.empty()) out_.text(event.state);
}

void EventWriter::add(const SinkErrorEvent& event) {
  out_.number(kSinkError);
  for (const std::string& text : {event.stream, event.message, event.row}) out_.text(text);
}

void EventReader::start_frame(std::string_view bytes) {
  in_ = BinaryReader(bytes);
  latest_time_ = 0;
}

bool EventReader::is_before_store_event() const {
  return !is_at_end() && BinaryReader(in_).number() == kStore;
}

Event EventReader::next() {
  switch (const std::uint64_t tag = in_.number()) {
    case kRowContext: {
      row_.source_number = in_.number();
      row_.delivery.priority = static_cast<std::uint32_t>(in_.number());
      const std::uint64_t flags = in_.number();
      row_.delivery.is_live = (flags & kIsLive) != 0;
      row_.delivery.is_warm_up = (flags & kIsWarmUp) != 0;
      source_ = &sources_.at(row_.source_number);
      return next();
    }
    case kSource: {
      const std::uint64_t number = in_.number();
      return SourceEvent{number, sources_[number] = {std::string(in_.text()), std::string(in_.text()),
                                                     in_.number() != 0, RowLayout(in_.schema())}};
    }
    case kStore: return read_store_event();
    case kSinkError:
      return SinkErrorEvent{std::string(in_.text()), std::string(in_.text()), std::string(in_.text())};
    case kDeploy:
    case kDeployWithState: {
      DeployEvent event{std::string(in_.text()), {}};
      for (std::size_t left = in_.count(); left > 0; --left) event.drops.emplace_back(in_.text());
      if (tag == kDeployWithState) event.state = in_.text();
      return event;
    }
    default:
      if (tag < kRowContext) {
        arena_.reset();
        return read_row(tag);
      }
      if (tag - kClock > static_cast<std::uint64_t>(ClockEvent::Kind::ExpectHistory))
        throw Error("the journal has an input of an unknown kind");
      return ClockEvent{static_cast<ClockEvent::Kind>(tag - kClock), read_time()};
  }
}

void EventReader::read_more_rows(std::vector<InputRow>& rows, std::size_t max_rows) {
  while (rows.size() < max_rows && in_.rest().starts_with('\0')) rows.push_back(read_row(in_.number()).row);
}

RowEvent EventReader::read_row(std::uint64_t tag) {
  row_.row.time = source_->carries_times ? read_time() : kNoTime;
  row_.row.claimed_time = source_->carries_times ? read_time() : kNoTime;
  row_.row.origin = (tag & kHasOrigin) == 0 ? nullptr : &(origin_ = {in_.text(), in_.text()});
  row_.row.rejection = (tag & kHasRejection) == 0
                           ? nullptr
                           : &(rejection_ = {static_cast<RejectCode>(in_.number()), in_.text()});
  std::byte* row = arena_.allocate(source_->layout.size());
  std::memset(row, 0, source_->layout.size());
  in_.row(source_->layout.columns(), row, arena_);
  row_.row.row = row;
  return row_;
}

StoreEvent EventReader::read_store_event() {
  StoreEvent event{std::string(in_.text()), in_.schema()};
  const std::uint64_t outcome = in_.number();
  if (outcome != 0) event.write = read_change(in_);
  event.is_applied = outcome == 2;
  event.steps.resize(in_.count());
  for (auto& [is_reload, changes] : event.steps) {
    is_reload = in_.number() != 0;
    for (std::size_t left = in_.count(); left > 0; --left) changes.push_back(read_change(in_));
  }
  return event;
}

}  // namespace weir::journal
