#include "connectors/nats/jet_stream.hpp"

#include <charconv>

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <fmt/core.h>

#include "base/text.hpp"
#include "connectors/nats/retrier.hpp"
#include "formats/value/base64.hpp"

namespace weir::nats {
namespace {

namespace json = boost::json;

constexpr Nanos kApiTimeout = 2 * kSecond;
constexpr Nanos kIdleConsumerTimeout = 15 * kSecond;

std::string text_of(const json::object& arguments) { return json::serialize(arguments); }

/// A JSON reply from JetStream, which leaves out members that are empty or zero.
class ApiReply {
 public:
  /// Parses a reply of the JetStream API. Throws a NatsError if the reply is missing or malformed, or reports
  /// an error.
  explicit ApiReply(const std::string& text) {
    if (text.empty()) throw NatsError("JetStream does not answer, as when it has no quorum");
    boost::system::error_code malformed;
    value_ = json::parse(text, malformed);
    if (!value_.is_object()) throw NatsError("this is no answer of JetStream: " + excerpt(text));
    if (find("/error") != nullptr)
      throw NatsError("JetStream says: " + printable(text_at("/error/description")),
                      number_at<int>("/error/err_code"));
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

}  // namespace

std::vector<std::string> JetStream::exchange(std::span<const Outgoing> requests) {
  const std::string& address = replies_.open();
  const std::uint64_t first = requests_;
  for (const Outgoing& request : requests)
    connection_.publish(request, address + std::to_string(requests_++));
  std::vector<std::string> answers(requests.size());
  const Nanos deadline = steady_time() + kApiTimeout;
  for (std::size_t left = requests.size(); left > 0;) {
    std::optional<Incoming> answer = replies_.next(deadline - steady_time());
    if (!answer) break;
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

std::string JetStream::api_request(const std::string& action, const std::string& arguments) {
  const Outgoing request{"$JS.API." + action, arguments};
  return std::move(exchange({&request, 1}).front());
}

StreamState JetStream::state_of(const std::string& stream) {
  const ApiReply answer(api_request("STREAM.INFO." + stream, ""));
  // While there is no leader, any replica may answer, with what it has.
  if (answer.find("/cluster/name") != nullptr && answer.text_at("/cluster/leader").empty())
    throw NatsError(fmt::format("the stream {} has no leader", stream));
  return {
      {stream, std::string(answer.text_at("/config/subjects/0")),
       std::string(answer.text_at("/config/description")),
       answer.number_at<std::int64_t>("/config/num_replicas"), answer.number_at<Nanos>("/config/max_age")},
      answer.number_at("/state/first_seq"),
      answer.number_at("/state/last_seq"),
      std::string(answer.text_at("/created"))};
}

void JetStream::create(const StreamSpec& spec) {
  const ApiReply done(api_request("STREAM.CREATE." + spec.name, config_of(spec)));
}

void JetStream::update(const StreamSpec& spec) {
  const ApiReply done(api_request("STREAM.UPDATE." + spec.name, config_of(spec)));
}

void JetStream::trim(const std::string& stream, std::uint64_t first_kept) {
  const ApiReply done(api_request("STREAM.PURGE." + stream, text_of({{"seq", first_kept}})));
}

std::string JetStream::stream_of(const std::string& subject) {
  const ApiReply answer(api_request("STREAM.NAMES", text_of({{"subject", subject}})));
  if (const auto count = answer.number_at("/total"); count != 1)
    throw NatsError(fmt::format("{} of JetStream stores the subject {}",
                                count == 0 ? "no stream" : "more than one stream", subject));
  return std::string(answer.text_at("/streams/0"));
}

std::optional<Stored> JetStream::get(const std::string& stream, const std::string& arguments) {
  try {
    const ApiReply answer(api_request("STREAM.MSG.GET." + stream, arguments));
    return Stored{answer.number_at("/message/seq"), answer.bytes_at("/message/data"),
                  answer.bytes_at("/message/hdrs")};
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

Ack JetStream::publish(const Outgoing& message) { return ack_in(exchange({&message, 1}).front()); }

std::vector<std::variant<Ack, NatsError>> JetStream::publish_all(std::span<const Outgoing> messages) {
  std::vector<std::variant<Ack, NatsError>> outcomes;
  for (const std::string& answer : exchange(messages)) {
    try {
      outcomes.emplace_back(ack_in(answer));
    } catch (const NatsError& error) {
      outcomes.emplace_back(error);
    }
  }
  return outcomes;
}

std::string JetStream::add_consumer(const std::string& stream, const std::string& subject,
                                    std::uint64_t first) {
  const json::object config{{"deliver_policy", "by_start_sequence"},
                            {"opt_start_seq", first},
                            {"filter_subject", subject},
                            {"ack_policy", "none"},
                            {"inactive_threshold", kIdleConsumerTimeout},
                            {"mem_storage", true},
                            {"num_replicas", 1}};
  const ApiReply answer(
      api_request("CONSUMER.CREATE." + stream, text_of({{"stream_name", stream}, {"config", config}})));
  return std::string(answer.text_at("/name"));
}

}  // namespace weir::nats
