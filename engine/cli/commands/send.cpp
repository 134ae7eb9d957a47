// `weir send`, which posts a file's rows to a daemon. It retries under an Idempotency-Key, so no row runs
// twice.
#include <algorithm>
#include <filesystem>
#include <thread>

#include <fmt/core.h>

#include "base/hash.hpp"
#include "base/io/file_name.hpp"
#include "base/io/glob.hpp"
#include "base/random_id.hpp"
#include "cli/client.hpp"
#include "cli/job.hpp"
#include "cli/resendable_body.hpp"
#include "connectors/common/format_choice.hpp"
#include "connectors/file_connectors.hpp"
#include "connectors/formats/text_formats.hpp"
#include "connectors/network/http_error.hpp"

namespace weir::cli {
namespace {

// The daemon's messages call the file "body". This puts the file's real name in its place.
std::string with_file_name(std::string_view message, const std::string& name) {
  constexpr std::string_view kBody = "body";
  return message.starts_with(kBody) ? name + std::string(message.substr(kBody.size())) : std::string(message);
}

std::int64_t count_in(const boost::json::object& ack, std::string_view member) {
  const boost::json::value* count = ack.if_contains(member);
  return count != nullptr ? count->as_int64() : 0;
}

void log_ack(const boost::json::object& ack, const std::string& name, Log& log) {
  if (const boost::json::value* warnings = ack.if_contains("warnings")) {
    for (const boost::json::value& warning : warnings->as_array())
      log.warning(with_file_name(warning.as_string(), name));
  }
  for (const boost::json::value& error : ack.at("errors").as_array()) {
    const std::string row = fmt::format("{}, row {}", name, error.at("row").as_int64());
    const std::string_view source = error.at("source").as_string();
    const bool is_reject = error.as_object().contains("code");
    const std::string place = is_reject ? with_file_name(source, name) : fmt::format("{}: {}", row, source);
    log.warning(fmt::format("{}: {}", place == name ? row : place,
                            std::string_view(error.at("message").as_string())));
  }
  std::string summary = counted(count_in(ack, "accepted"), "row") + " accepted";
  for (const std::string_view outcome : {"rejected", "failed", "late", "skipped"}) {
    if (const std::int64_t count = count_in(ack, outcome); count != 0)
      summary += fmt::format("; {} {}", with_thousands(count), outcome);
  }
  if (const std::int64_t count = count_in(ack, "repeated"); count != 0)
    summary += fmt::format("; {} had come before, and did not run again", with_thousands(count));
  log.info(summary);
}

std::string query_of(const Settings& keys) {
  std::string query;
  for (const Setting& key : keys.all()) {
    if (!is_key_of_a_format(file_connectors(), key.key)) continue;
    query += fmt::format("{}{}={}", query.empty() ? '?' : '&', net::percent_encoded(key.key),
                         net::percent_encoded(key.text));
  }
  return query;
}

// Returns the part of the Idempotency-Key that identifies one file of a glob. It hashes the path below the
// glob's fixed folders, so the file keeps its key if the glob gains files, or is given from another folder.
std::string key_suffix_for(const std::string& path, const std::string& glob) {
  std::filesystem::path folder = glob;
  while (is_glob(folder)) folder = folder.parent_path();
  const std::string below = std::filesystem::path(path).lexically_proximate(folder);
  return fmt::format(":{:016x}", Fingerprint().add(below).value());
}

/// The 10 s during which a file is retried, with exponential backoff, counted from the first failure of an
/// outage.
class RetryWindow {
 public:
  static constexpr std::chrono::seconds kLength{10};

  bool is_open() const { return end_.has_value(); }
  std::chrono::nanoseconds time_left() const { return end_ ? *end_ - Clock::now() : kLength; }

  /// Sleeps until the next try is due. Returns false at once if that would be after the window's end.
  bool back_off() {
    if (!end_) end_ = Clock::now() + kLength;
    if (time_left() < backoff_ + kMinBackoff) return false;
    std::this_thread::sleep_for(backoff_);
    backoff_ = std::min(2 * backoff_, kMaxBackoff);
    return true;
  }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr std::chrono::milliseconds kMinBackoff{50};
  static constexpr std::chrono::milliseconds kMaxBackoff{500};

  std::optional<Clock::time_point> end_;
  std::chrono::milliseconds backoff_ = kMinBackoff;
};

/// Sends files, each as one request.
class FileSender {
 public:
  FileSender(net::HttpRequest request, const std::optional<std::string>& given_key, FileSystem& files,
             Log& log)
      : request_(std::move(request)),
        key_(given_key.value_or(fmt::format("{:016x}{:016x}", random_id(), random_id()))),
        is_key_given_(given_key.has_value()),
        files_(files),
        log_(log) {}

  /// Returns whether all the file's rows were accepted.
  bool send(const FileChoice& choice, const std::string& key_suffix) {
    const std::size_t max_size = net::kMaxIdempotencyKeyLength - key_suffix.size();
    if (key_.empty() || key_.size() > max_size || printable(key_) != key_ || trimmed(key_) != key_)
      fail_at({}, fmt::format("--idempotency-key takes from 1 to {} bytes of plain text", max_size));
    ResendableBody body(choice, files_);
    request_.content_type = choice.format->media_types.front();
    request_.idempotency_key = has_journal_ ? key_ + key_suffix : "";
    request_.body = [&body] { return body.read(); };
    const std::string name = file_name(choice.path, FileSystem::Use::Read);
    const net::HttpResponse answer = ask_with_retries(body, name);
    const boost::json::object ack = json_of(answer);
    if (!ack.contains("accepted")) throw_if_failed(answer);
    log_ack(ack, name, log_);
    const std::int64_t bad_rows = count_in(ack, "rejected") + count_in(ack, "failed");
    may_have_sent_rows_ |= answer.status != kKeyConflict && count_in(ack, "accepted") + bad_rows != 0;
    if (const boost::json::value* error = ack.if_contains("error"))
      throw Error(with_file_name(error->as_string(), name));
    return bad_rows == 0;
  }

  /// Returns the hint to append to a failure's message, which says whether it is safe to send the rows again.
  std::string hint() const {
    if (!has_journal_) {
      return may_have_sent_rows_ ? "\n  hint: some rows may have run. The daemon has no journal, so they run "
                                   "twice if they are sent again"
                                 : "";
    }
    if (!may_have_sent_rows_ && !has_retried_) return "";
    return "\n  hint: send the same input again, and no row runs twice, with --idempotency-key " + key_;
  }

 private:
  static constexpr int kKeyConflict = 422;
  static constexpr int kUnavailable = 503;

  net::HttpResponse ask_with_retries(ResendableBody& body, const std::string& name) {
    RetryWindow window;
    const auto retries_after = [&](std::string_view failure, net::ConnectionPhase phase) {
      const bool may_have_arrived = phase == net::ConnectionPhase::Connected;
      may_have_sent_rows_ |= may_have_arrived;
      if (may_have_arrived && !has_journal_) return false;
      if (!body.rewind()) {
        log_.warning(fmt::format("{} cannot be read twice, and more than the {} that are kept have been sent",
                                 name, size_text(ResendableBody::kMaxKeptBytes)));
        return false;
      }
      if (!window.is_open())
        log_.warning(fmt::format("{}; trying again for up to {} s", failure, RetryWindow::kLength.count()));
      has_retried_ = true;
      return window.back_off();
    };
    while (true) {
      request_.connect_timeout = window.time_left();
      const auto begun = std::chrono::steady_clock::now();
      net::HttpResponse answer;
      try {
        answer = net::send_request(request_);
      } catch (const net::ConnectionError& error) {
        // A connection that lasted this long means that the earlier outage ended, so a new retry window
        // starts.
        if (error.phase == net::ConnectionPhase::Connected &&
            std::chrono::steady_clock::now() - begun > RetryWindow::kLength / 2)
          window = {};
        if (retries_after(error.what(), error.phase)) continue;
        throw;
      } catch (const Error&) {
        may_have_sent_rows_ |= body.has_been_read();
        throw;
      }
      if (refuses_generated_key(answer) && body.rewind()) {
        has_journal_ = false;
        request_.idempotency_key.clear();
      } else if (answer.status != kUnavailable ||
                 !retries_after("the daemon has answered 503", net::ConnectionPhase::Connected)) {
        return answer;
      }
    }
  }

  // Returns whether the daemon refused a generated key because it has no journal. It does so before it reads
  // a row, so the file can be sent again without a key. A key that the user gave is never dropped: the user
  // relies on it, and must see the error.
  bool refuses_generated_key(const net::HttpResponse& answer) const {
    return has_journal_ && !is_key_given_ && answer.status == 400 &&
           answer.body.starts_with(fmt::format(R"({{"error":"{})", net::kKeyNeedsJournal));
  }

  net::HttpRequest request_;
  std::string key_;
  bool is_key_given_;
  FileSystem& files_;
  Log& log_;
  /// The daemon is assumed to have a journal until it refuses a key.
  bool has_journal_ = true;
  bool may_have_sent_rows_ = false;
  bool has_retried_ = false;
};

}  // namespace

ExitStatus send(const Arguments& arguments, FileSystem& files, Log& log) {
  net::HttpRequest request = request_for(arguments, UriScope::Stream, "POST", "/v1/streams");
  const Settings keys = single_file_settings(arguments);
  const FileChoice given = choose_file(keys, "", file_connectors());
  const FileList list(given, keys, file_connectors());
  // This only checks the options early. The daemon does too.
  if (const auto kind = text_kind_of(*list.formats().front()))
    TextSettings::from(keys, {*kind, Carrier::Request});
  check_source_keys(keys, *list.formats().front());
  request.target += query_of(keys);
  FileSender sender(std::move(request), arguments.idempotency_key, files, log);
  bool is_all_accepted = true;
  try {
    for (const FileChoice& choice : list.all())
      is_all_accepted &=
          sender.send(choice, is_glob(given.path) ? key_suffix_for(choice.path, given.path) : "");
  } catch (const DiagnosticError& error) {
    throw DiagnosticError(error.what() + sender.hint());
  } catch (const Error& error) {
    throw Error(error.what() + sender.hint());
  }
  return is_all_accepted ? ExitStatus::Done : ExitStatus::UnreadBadRows;
}

}  // namespace weir::cli
