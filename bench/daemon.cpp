// Benchmarks the daemon over loopback. It writes its files into the working folder.
// usage: weir_daemon_bench WEIR [tables | posts]
// With `tables`, it measures only reads of a table, and with `posts` only the rate of CSV over HTTP.
#include <algorithm>
#include <deque>
#include <thread>
#include <utility>

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/read_until.hpp>
#include <boost/asio/write.hpp>
#include <sys/resource.h>

#include "daemon_process.hpp"

namespace weir::bench {
namespace {

namespace asio = boost::asio;
using Tcp = asio::ip::tcp;
using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

constexpr std::string_view kRelay =
    "CREATE INPUT STREAM Rows (n long, note string); CREATE OUTPUT STREAM Copy AS SELECT * FROM Rows;";

Tcp::endpoint on_loopback(std::uint16_t port = 0) { return {asio::ip::address_v4::loopback(), port}; }

template <class Work>
double seconds_of(const Work& work) {
  const Clock::time_point start = Clock::now();
  work();
  return std::chrono::duration<double>(Clock::now() - start).count();
}

double median_of(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

void run(const std::string& command) {
  // NOLINTNEXTLINE(bugprone-command-processor): the commands are fixed.
  if (std::system(command.c_str()) != 0) throw std::runtime_error("this failed: " + command);
}

struct Client {
  Client(asio::io_context& context, std::uint16_t port) : socket(context) {
    socket.connect(on_loopback(port));
  }

  void ask(const std::string& request, std::string_view end_of_answer) {
    asio::write(socket, asio::buffer(request));
    std::string answer;
    asio::read_until(socket, asio::dynamic_buffer(answer), end_of_answer);
    if (!answer.starts_with("HTTP/1.1 200")) throw std::runtime_error(answer);
  }

  void subscribe() { ask("GET /v1/streams/p/Copy HTTP/1.1\r\nHost: localhost\r\n\r\n", "\r\n\r\n"); }
  void post(const std::string& csv) {
    ask(fmt::format("POST /v1/streams/p/Rows HTTP/1.1\r\nHost: localhost\r\nContent-Type: text/csv\r\n"
                    "Content-Length: {}\r\n\r\n{}",
                    csv.size(), csv),
        "}\n");
  }

  /// Counts the rows of a subscription, by the braces that close them.
  void count_rows() {
    socket.async_read_some(asio::buffer(buffer), [this](boost::system::error_code error, std::size_t size) {
      rows += std::count(buffer.begin(), buffer.begin() + static_cast<std::ptrdiff_t>(size), '}');
      if (!error) count_rows();
    });
  }

  Tcp::socket socket;
  std::array<char, 16384> buffer{};
  std::int64_t rows = 0;
};

void measure_subscribers(const std::string& program) {
  constexpr int kSubscribers = 1000;
  constexpr int kRows = 2000;
  const DaemonProcess daemon(program, kRelay);
  asio::io_context context;
  std::deque<Client> clients;
  for (int i = 0; i <= kSubscribers; ++i) clients.emplace_back(context, daemon.port()).subscribe();
  for (int i = 0; i < kSubscribers; ++i) clients[i].count_rows();
  Client publisher(context, daemon.port());
  const Clock::time_point start = Clock::now();
  double early_memory = 0;
  for (int row = 1; row <= kRows; ++row) {
    publisher.post(fmt::format("n,note\n{},x\n", row));
    context.poll();
    context.run_until(start + row * 10ms);
    if (row == kRows / 4) early_memory = daemon.resident_mib();
  }
  const double rate = kRows / std::chrono::duration<double>(Clock::now() - start).count();
  context.run_for(1s);
  fmt::print(
      "subscribers: {} of {} got all {} rows, at {:.0f} a second, with one more stalled; {:.1f} MiB at 5 s, "
      "{:.1f} at 20 s\n",
      std::ranges::count(clients, kRows, &Client::rows), kSubscribers, kRows, rate, early_memory,
      daemon.resident_mib());
}

void measure_stall(const std::string& program) {
  const DaemonProcess daemon(program, kRelay);
  asio::io_context context;
  Client stalled(context, daemon.port());
  Client publisher(context, daemon.port());
  stalled.subscribe();
  std::string mebibyte = "n,note\n";
  while (mebibyte.size() < 1U << 20U) mebibyte += fmt::format("1,{:x<100}\n", 'x');
  fmt::print("stalled subscriber: {:.1f} MiB", daemon.resident_mib());
  for (int sent = 1; sent <= 1000; ++sent) {
    publisher.post(mebibyte);
    if (sent == 100 || sent == 1000) fmt::print(", {:.1f} after {} MiB of rows", daemon.resident_mib(), sent);
  }
  fmt::print("\n");
}

void measure_idling(const std::string& program) {
  write_file("followed.csv", "n,note\n");
  const DaemonProcess daemon(program, kRelay,
                             "sources = [{stream = 'p/Rows', file = 'followed.csv', follow = true}]");
  asio::io_context context;
  Client subscriber(context, daemon.port());
  subscriber.subscribe();
  const double before = daemon.cpu_seconds();
  const double waited = seconds_of([] { std::this_thread::sleep_for(5s); });
  fmt::print("idle, with a subscriber and a followed file: {:.3f}% of a core\n",
             (daemon.cpu_seconds() - before) / waited * 100);
}

constexpr int kTrades = 5'000'000;
constexpr int kRowsInPost = 100'000;

/// Splits a file of trades into files with a header each, and returns curl's pattern for their names.
std::string split_into_posts(const std::string& path) {
  std::ifstream trades(path);
  std::string header;
  std::getline(trades, header);
  for (int part = 1; part <= kTrades / kRowsInPost; ++part) {
    std::ofstream out(fmt::format("part{}.csv", part));
    out << header << '\n';
    std::string line;
    for (int row = 0; row < kRowsInPost && std::getline(trades, line); ++row) out << line << '\n';
  }
  ::sync();
  return fmt::format("part[1-{}].csv", kTrades / kRowsInPost);
}

/// Posts the files to a new daemon, each after the answer to the one before it.
double seconds_to_post(const std::string& program, std::string_view sql, std::string_view data_dir,
                       std::string_view files) {
  std::filesystem::remove_all("state");
  std::filesystem::remove("bars.csv");
  const DaemonProcess daemon(program, sql, "sinks = [{stream = 'p/bars/Bars', file = 'bars.csv'}]", data_dir);
  const double seconds = seconds_of([&] {
    run(
        fmt::format("curl -sS --noproxy '*' -X POST -H 'Content-Type: text/csv' -T '{}' "
                    "http://127.0.0.1:{}/v1/streams/p/Trades > answers",
                    files, daemon.port()));
  });
  std::ifstream answers("answers");
  int accepted = 0;
  for (std::string answer; std::getline(answers, answer);) {
    constexpr std::string_view kStart = R"({"accepted":)";
    if (!answer.starts_with(kStart)) throw std::runtime_error(answer);
    accepted += std::stoi(answer.substr(kStart.size()));
  }
  if (accepted != kTrades) throw std::runtime_error("the daemon has not accepted all the trades");
  return seconds;
}

void measure_posting(const std::string& program) {
  const std::string sql =
      "CREATE INPUT STREAM Trades (time timestamp, symbol string, price double, size long) TIME time;"
      "LOAD MODULE 'bars' AS bars INPUT Trades = Trades;";
  write_file("p.sql", sql);
  write_file(
      "make.toml",
      fmt::format("projects.p.module = 'p.sql'\nsinks = [{{stream = 'p/Trades', file = 'trades.csv'}}]\n"
                  "sources = [{{stream = 'p/Trades', generate.rows = {}}}]",
                  kTrades));
  run(fmt::format("'{}' run make.toml --log-level error", program));
  const std::string in_parts = split_into_posts("trades.csv");
  std::vector<double> rates, ratios, journal_rates, journal_ratios;
  for (int round = 0; round < 5; ++round) {
    const double from_file = seconds_of([&] {
      run(fmt::format("'{}' run p.sql --in Trades=trades.csv --out bars/Bars=bars.csv --log-level error",
                      program));
    });
    const double posted = seconds_to_post(program, sql, "false", "trades.csv");
    rates.push_back(kTrades / posted / 1e6);
    ratios.push_back(from_file / posted);
    const double journalled = seconds_to_post(program, sql, "'state'", in_parts);
    journal_rates.push_back(kTrades / journalled / 1e6);
    journal_ratios.push_back(from_file / journalled);
  }
  fmt::print("CSV over HTTP: {:.1f} million rows a second, {:.2f} of the rate of weir run\n",
             median_of(rates), median_of(ratios));
  fmt::print(
      "with the journal, in POSTs of {} rows: {:.1f} million rows a second, {:.2f} of the rate of weir run\n",
      kRowsInPost, median_of(journal_rates), median_of(journal_ratios));
}

/// Returns the median time of a read, in microseconds. A row is written before each read.
double time_of_read(const DaemonProcess& daemon, const std::string& request) {
  asio::io_context context;
  Client writer(context, daemon.port());
  std::vector<double> times;
  for (int i = 0; i < 200; ++i) {
    writer.post(fmt::format("n,note\n{},x\n", -i));
    times.push_back(1e6 *
                    seconds_of([&] { Client(context, daemon.port()).ask(request, "}\n\r\n0\r\n\r\n"); }));
  }
  return median_of(times);
}

void measure_table_reads(const std::string& program) {
  const auto query = [](std::string_view sql) {
    return fmt::format("POST /v1/query/p HTTP/1.1\r\nHost: localhost\r\nContent-Length: {}\r\n\r\n{}",
                       sql.size(), sql);
  };
  const std::vector<std::pair<std::string, std::string>> reads{
      {"WHERE n = 7", query("SELECT * FROM Rows WHERE n = 7")},
      {"LIMIT 1", query("SELECT * FROM Rows LIMIT 1")},
      {"?limit=1", "GET /v1/tables/p/Rows?limit=1 HTTP/1.1\r\nHost: localhost\r\n\r\n"}};
  const auto times_at = [&](int size) {
    const DaemonProcess daemon(program, "CREATE TABLE Rows (n long KEY, note string);");
    std::string csv = "n,note\n";
    for (int n = 0; n < size; ++n) csv += fmt::format("{},x\n", n);
    asio::io_context context;
    Client(context, daemon.port()).post(csv);
    std::vector<double> times;
    for (const auto& [name, request] : reads) times.push_back(time_of_read(daemon, request));
    return times;
  };
  const std::vector<double> small = times_at(1000);
  const std::vector<double> large = times_at(1'000'000);
  for (std::size_t i = 0; i < reads.size(); ++i) {
    fmt::print("table read, {}: {:.0f} us at 1,000,000 rows, against {:.0f} at 1,000; ratio {:.2f}\n",
               reads[i].first, large[i], small[i], large[i] / small[i]);
  }
}

/// Returns the median time, in microseconds, from writing a row to `out` until it arrives on `back`.
double round_trip(Tcp::socket& out, Tcp::socket& back) {
  constexpr std::string_view kRow = "{\"n\":1,\"note\":\"x\"}\n";
  out.set_option(Tcp::no_delay(true));
  std::vector<double> times;
  for (std::string answer; times.size() < 3000; answer.clear()) {
    times.push_back(1e6 * seconds_of([&] {
                      asio::write(out, asio::buffer(kRow));
                      asio::read_until(back, asio::dynamic_buffer(answer), '\n');
                    }));
    if (answer != kRow) throw std::runtime_error("this came back: " + answer);
    // The pause is long enough for every thread to fall asleep, as between the rows of a quiet market feed.
    std::this_thread::sleep_for(200us);
  }
  return median_of(times);
}

struct Echo {
  void answer() {
    socket.async_read_some(asio::buffer(buffer), [this](boost::system::error_code error, std::size_t size) {
      if (!error)
        asio::async_write(socket, asio::buffer(buffer, size),
                          [this](boost::system::error_code, std::size_t) { answer(); });
    });
  }

  Tcp::socket socket;
  std::array<char, 1024> buffer{};
};

void measure_round_trip(const std::string& program) {
  asio::io_context context;
  Tcp::acceptor source_port(context, on_loopback());
  Tcp::acceptor sink_port(context, on_loopback());
  const DaemonProcess daemon(
      program, kRelay,
      fmt::format("sources = [{{stream = 'p/Rows', tcp = '127.0.0.1:{}', format = 'jsonl'}}]\n"
                  "sinks = [{{stream = 'p/Copy', tcp = '127.0.0.1:{}', format = 'jsonl'}}]",
                  source_port.local_endpoint().port(), sink_port.local_endpoint().port()));
  Tcp::socket source = source_port.accept();
  Tcp::socket sink = sink_port.accept();

  asio::io_context echo_context(1);
  Tcp::acceptor echo_port(echo_context, on_loopback());
  std::jthread echo_thread;
  Client client(context, echo_port.local_endpoint().port());
  Echo echo{echo_port.accept()};
  echo.socket.set_option(Tcp::no_delay(true));
  echo.answer();
  echo_thread = std::jthread([&] { echo_context.run(); });

  std::vector<double> bare, through_weir, ratios;
  for (int round = 0; round < 5; ++round) {
    bare.push_back(round_trip(client.socket, client.socket));
    through_weir.push_back(round_trip(source, sink));
    ratios.push_back(through_weir.back() / bare.back());
  }
  echo_context.stop();
  echo_thread.join();
  fmt::print("round trip: {:.1f} us, against {:.1f} for a bare Asio echo; ratio {:.2f}\n",
             median_of(through_weir), median_of(bare), median_of(ratios));
}

}  // namespace
}  // namespace weir::bench

int main(int argc, char** argv) {
  using namespace weir::bench;
  rlimit descriptors{};
  ::getrlimit(RLIMIT_NOFILE, &descriptors);
  descriptors.rlim_cur = descriptors.rlim_max;
  ::setrlimit(RLIMIT_NOFILE, &descriptors);
  try {
    const std::string_view only = argc == 3 ? argv[2] : "";
    if (argc != 2 && only != "tables" && only != "posts")
      throw std::runtime_error("usage: weir_daemon_bench WEIR [tables | posts]");
    if (only != "posts") measure_table_reads(argv[1]);
    if (only != "tables") measure_posting(argv[1]);
    if (!only.empty()) return 0;
    for (const auto measure : {measure_round_trip, measure_idling, measure_stall, measure_subscribers})
      measure(argv[1]);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
