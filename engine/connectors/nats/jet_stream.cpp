#include "connectors/nats/jet_stream.hpp"

#include <algorithm>
#include <charconv>

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <fmt/core.h>

#include "base/text.hpp"
#include "base/time/clocks.hpp"
#include "formats/value/base64.hpp"
#include "formats/value/value_text.hpp"

namespace weir::nats {
namespace {

namespace json = boost::json;

constexpr Nanos kApiTimeout = 2 * kSecond;
constexpr Nanos kPermissionCheckPeriod = 100 * kMillisecond;
constexpr Nanos kIdleConsumerTimeout = 15 * kSecond;
constexpr Nanos kAckWait = 5 * kSecond;
const std::string kNoAnswer = "JetStream does not answer, as when it has no quorum";

std::string text_of(const json::object& arguments) { return json::serialize(arguments); }

/// A JSON reply from JetStream, which leaves out members that are empty or zero.
class ApiReply {
 public:
  /// Parses a reply of the JetStream API. Throws a NatsError if the reply is malformed, or reports
  /// an error.
  explicit ApiReply(const std::string& text) {
    boost::system::error_code malformed;
    value_ = json::parse(text, malformed);
    if (!value_.is_object()) throw NatsError("this is no answer of JetStream: " + excerpt(text));
    if (find("/error") == nullptr) return;
    const int status = number_at<int>("/error/code");
    const int code = number_at<int>("/error/err_code");
    const bool may_pass = code == NatsError::kNoPeers || code == NatsError::kWrongLastSequence ||
                          code == NatsError::kLastSequenceInFlight;
    throw NatsError("JetStream says: " + printable(text_at("/error/description")), code,
                    (status == 400 || status == 403) && !may_pass);
  }

  const json::value* find(std::string_view pointer) const {
    boost::system::error_code missing;
    return value_.find_pointer(pointer, missing);
  }

  std::string_view text_at(std::string_view pointer) const {
    const json::value* found = find(pointer);
    return found != nullptr && found->is_string() ? std::string_view(found->get_string()) : "";
  }

  template <class Number = std::uint64_t>
  Number number_at(std::string_view pointer) const {
    boost::system::error_code unfit;
    const json::value* found = find(pointer);
    return found == nullptr ? 0 : found->to_number<Number>(unfit);
  }

  /// A limit is 0 if there is none, which JetStream also writes as -1.
  std::uint64_t limit_at(std::string_view pointer) const {
    return std::max<std::int64_t>(number_at<std::int64_t>(pointer), 0);
  }

  Nanos time_at(std::string_view pointer) const {
    return std::max<Nanos>(parse_timestamp(text_at(pointer)).value_or(0), 0);
  }

  json::array array_at(std::string_view pointer) const {
    const json::value* found = find(pointer);
    return found != nullptr && found->is_array() ? found->get_array() : json::array();
  }

  std::string bytes_at(std::string_view pointer) const {
    Arena arena;
    return std::string(parse_base64(text_at(pointer), arena).value_or(""));
  }

 private:
  json::value value_;
};

Ack ack_in(const std::string& text) {
  const ApiReply answer(text);
  if (answer.number_at("/seq") == 0) throw NatsError("this is no answer of JetStream: " + excerpt(text));
  return {answer.number_at("/seq"), answer.find("/duplicate") != nullptr};
}

std::string config_of(const StreamSpec& spec) {
  return text_of({{"name", spec.name},
                  {"subjects", json::array{spec.subjects}},
                  {"description", spec.description},
                  {"num_replicas", spec.replicas},
                  {"max_age", spec.max_age},
                  {"storage", "file"}});
}

ConsumerState consumer_in(const ApiReply& answer, bool is_new) {
  return {.name = std::string(answer.text_at("/name")),
          .is_new = is_new,
          .deliveries = answer.number_at("/delivered/consumer_seq"),
          .last_delivered = answer.number_at("/delivered/stream_seq"),
          .ack_floor = answer.number_at("/ack_floor/stream_seq"),
          .unacknowledged = answer.number_at("/num_ack_pending"),
          .open_pulls = answer.number_at("/num_waiting"),
          .max_batch = answer.limit_at("/config/max_batch"),
          .max_bytes = answer.limit_at("/config/max_bytes"),
          .max_expiry = answer.number_at<Nanos>("/config/max_expires")};
}

}  // namespace

std::vector<std::optional<std::string>> JetStream::exchange(std::span<const Outgoing> requests) {
  const std::string& address = replies_.open();
  const std::uint64_t first = requests_;
  for (const Outgoing& message : requests)
    connection_.publish(message, address + std::to_string(requests_++));
  std::vector<std::optional<std::string>> answers(requests.size());
  const Nanos deadline = steady_time() + kApiTimeout;
  for (std::size_t left = requests.size(); left > 0;) {
    std::optional<Incoming> answer =
        replies_.next(std::min(deadline - steady_time(), kPermissionCheckPeriod));
    if (!answer) {
      for (const Outgoing& message : requests) connection_.check_permitted(message.subject);
      if (steady_time() >= deadline) break;
      continue;
    }
    // A reply with no subject is a "no responders" status, which does not say which request it is for.
    std::uint64_t number = first;
    const std::string_view subject = answer->subject;
    if (!subject.empty()) std::from_chars(subject.begin() + address.size(), subject.end(), number);
    if (number < first || number >= requests_) continue;
    if (!subject.empty()) answers[number - first] = std::move(answer->bytes);
    --left;
  }
  return answers;
}

std::string JetStream::request(const Outgoing& message) {
  std::optional<std::string> answer = std::move(exchange({&message, 1}).front());
  if (!answer) throw NatsError(kNoAnswer);
  return std::move(*answer);
}

std::string JetStream::api_request(const std::string& action, const std::string& arguments) {
  return request({"$JS.API." + action, arguments});
}

StreamState JetStream::state_of(const std::string& stream) {
  const ApiReply answer(api_request("STREAM.INFO." + stream, ""));
  // While there is no leader, any replica may answer, with what it has.
  if (answer.find("/cluster/name") != nullptr && answer.text_at("/cluster/leader").empty())
    throw NatsError(fmt::format("the stream {} has no leader", stream));
  StreamState state{.spec = {stream, std::string(answer.text_at("/config/subjects/0")),
                             std::string(answer.text_at("/config/description")),
                             answer.number_at<std::int64_t>("/config/num_replicas"),
                             answer.number_at<Nanos>("/config/max_age")},
                    .max_message_size = connection_.max_message_size(),
                    .transform_from = std::string(answer.text_at("/config/subject_transform/src")),
                    .transform_to = std::string(answer.text_at("/config/subject_transform/dest")),
                    .first = answer.number_at("/state/first_seq"),
                    .last = answer.number_at("/state/last_seq"),
                    .first_time = answer.time_at("/state/first_ts"),
                    .last_time = answer.time_at("/state/last_ts"),
                    .created = answer.time_at("/created"),
                    .deleted = answer.number_at("/state/num_deleted")};
  for (const json::value& subject : answer.array_at("/config/subjects")) {
    if (subject.is_string()) state.subjects.emplace_back(subject.get_string());
  }
  if (answer.text_at("/config/retention") == "interest") state.retention = StreamState::Retention::Interest;
  if (answer.text_at("/config/retention") == "workqueue") state.retention = StreamState::Retention::WorkQueue;
  for (const char* limit :
       {"/config/max_age", "/config/max_msgs", "/config/max_bytes", "/config/max_msgs_per_subject"})
    state.has_limits |= answer.limit_at(limit) != 0;
  if (const std::size_t limit = answer.limit_at("/config/max_msg_size"); limit != 0)
    state.max_message_size = std::min(state.max_message_size, limit);
  return state;
}

std::vector<std::uint64_t> JetStream::deleted_in(const std::string& stream) {
  const ApiReply answer(api_request("STREAM.INFO." + stream, text_of({{"deleted_details", true}})));
  std::vector<std::uint64_t> deleted;
  boost::system::error_code unfit;
  for (const json::value& sequence : answer.array_at("/state/deleted"))
    deleted.push_back(sequence.to_number<std::uint64_t>(unfit));
  std::ranges::sort(deleted);
  return deleted;
}

void JetStream::create(const StreamSpec& spec) {
  const ApiReply done(api_request("STREAM.CREATE." + spec.name, config_of(spec)));
}

void JetStream::update(const StreamSpec& spec) {
  const ApiReply found(api_request("STREAM.INFO." + spec.name, ""));
  const json::value* settings = found.find("/config");
  if (settings == nullptr || !settings->is_object()) throw NatsError(kNoAnswer);
  json::object config = settings->get_object();
  config["num_replicas"] = spec.replicas;
  config["max_age"] = spec.max_age;
  // JetStream refuses a window that is longer than the age.
  if (spec.max_age != 0)
    config["duplicate_window"] = std::min(spec.max_age, found.number_at<Nanos>("/config/duplicate_window"));
  const ApiReply done(api_request("STREAM.UPDATE." + spec.name, text_of(config)));
}

void JetStream::trim(const std::string& stream, std::uint64_t first_kept) {
  const ApiReply done(api_request("STREAM.PURGE." + stream, text_of({{"seq", first_kept}})));
}

std::string JetStream::stream_of(const std::string& subject) {
  const ApiReply answer(api_request("STREAM.NAMES", text_of({{"subject", subject}})));
  if (const auto count = answer.number_at("/total"); count != 1)
    throw NatsError(fmt::format("{} of JetStream stores the subject {}",
                                count == 0 ? "no stream" : "more than one stream", subject),
                    NatsError::kNone, /*is_lasting=*/count != 0);
  return std::string(answer.text_at("/streams/0"));
}

std::optional<Stored> JetStream::get(const std::string& stream, const std::string& arguments) {
  try {
    const ApiReply answer(api_request("STREAM.MSG.GET." + stream, arguments));
    return Stored{answer.number_at("/message/seq"), answer.bytes_at("/message/data"),
                  answer.bytes_at("/message/hdrs"), answer.time_at("/message/time")};
  } catch (const NatsError& error) {
    if (error.code != NatsError::kNoMessage) throw;
    return std::nullopt;
  }
}

std::optional<Stored> JetStream::at(const std::string& stream, std::uint64_t sequence) {
  return get(stream, text_of({{"seq", sequence}}));
}

std::optional<Stored> JetStream::last_of(const std::string& stream, const std::string& subject) {
  return get(stream, text_of({{"last_by_subj", subject}}));
}

std::optional<Stored> JetStream::first_after(const std::string& stream, const std::string& subject,
                                             std::uint64_t sequence) {
  return get(stream, text_of({{"seq", sequence + 1}, {"next_by_subj", subject}}));
}

Ack JetStream::publish(const Outgoing& message) { return ack_in(request(message)); }

std::vector<std::variant<Ack, NatsError>> JetStream::publish_all(std::span<const Outgoing> messages) {
  std::vector<std::variant<Ack, NatsError>> outcomes;
  for (const std::optional<std::string>& answer : exchange(messages)) {
    try {
      if (!answer) throw NatsError(kNoAnswer);
      outcomes.emplace_back(ack_in(*answer));
    } catch (const NatsError& error) {
      outcomes.emplace_back(error);
    }
  }
  return outcomes;
}

ConsumerState JetStream::add_consumer(const std::string& stream, const std::string& subject,
                                      std::uint64_t first) {
  json::object config{{"deliver_policy", "by_start_sequence"},
                      {"opt_start_seq", first},
                      {"filter_subject", subject},
                      {"ack_policy", "none"},
                      {"inactive_threshold", kIdleConsumerTimeout},
                      {"mem_storage", true},
                      {"num_replicas", 1}};
  const auto add = [&] {
    return consumer_in(ApiReply(api_request("CONSUMER.CREATE." + stream,
                                            text_of({{"stream_name", stream}, {"config", config}}))),
                       /*is_new=*/true);
  };
  try {
    return add();
  } catch (const NatsError& error) {
    if (error.code != NatsError::kInactiveThresholdTooLong) throw;
  }
  // The consumer then takes the stream's own limit.
  config.erase("inactive_threshold");
  return add();
}

ConsumerState JetStream::durable_consumer(const std::string& stream, const std::string& subject,
                                          const std::string& name) {
  try {
    const ApiReply answer(api_request(fmt::format("CONSUMER.INFO.{}.{}", stream, name), ""));
    if (answer.text_at("/config/filter_subject") != subject ||
        answer.text_at("/config/ack_policy") != "explicit" ||
        answer.find("/config/deliver_subject") != nullptr || answer.find("/config/headers_only") != nullptr)
      throw NatsError::refusal(fmt::format(
          "the consumer {} must be a pull consumer of whole messages, with explicit acks and the filter {}",
          name, subject));
    return consumer_in(answer, /*is_new=*/false);
  } catch (const NatsError& error) {
    if (error.code != NatsError::kNoConsumer) throw;
  }
  const json::object config{{"durable_name", name},
                            {"deliver_policy", "all"},
                            {"filter_subject", subject},
                            {"ack_policy", "explicit"},
                            {"ack_wait", kAckWait}};
  return consumer_in(ApiReply(api_request(fmt::format("CONSUMER.DURABLE.CREATE.{}.{}", stream, name),
                                          text_of({{"stream_name", stream}, {"config", config}}))),
                     /*is_new=*/true);
}

void JetStream::delete_consumer(const std::string& stream, const std::string& name) {
  const ApiReply done(api_request(fmt::format("CONSUMER.DELETE.{}.{}", stream, name), ""));
}

// The numbers in an ack's subject are the count of deliveries, the sequence numbers in the stream and in the
// consumer, a time, and the count of pending messages. The server finds the message by the second alone.
void JetStream::acknowledge(const std::string& stream, const std::string& consumer,
                            std::span<const std::uint64_t> sequences) {
  for (const std::uint64_t& sequence : sequences) {
    const Outgoing ack{fmt::format("$JS.ACK.{}.{}.1.{}.0.0.0", stream, consumer, sequence), "+ACK"};
    &sequence == &sequences.back() ? void(request(ack)) : connection_.publish(ack);
  }
}

}  // namespace weir::nats
