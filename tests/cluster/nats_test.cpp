#include <array>
#include <csignal>
#include <fstream>
#include <thread>

#include <doctest/doctest.h>
#include <fmt/core.h>
#include <malloc.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "connectors/connector_fixture.hpp"
#include "connectors/nats/nats_connectors.hpp"
#include "connectors/nats/subjects.hpp"

namespace weir::testing {
namespace {

class NatsServer {
 public:
  NatsServer() {
    std::string shell = "sh", flag = "-c";
    std::string command = fmt::format(
        "PATH=$PATH:/usr/sbin; exec nats-server -a 127.0.0.1 -p -1 -l /dev/null -js -sd '{0}' "
        "--ports_file_dir '{0}'",
        folder_.path());
    const std::array<char*, 4> words{shell.data(), flag.data(), command.data(), nullptr};
    REQUIRE(::posix_spawnp(&process_, "sh", nullptr, nullptr, words.data(), environ) == 0);
  }
  NatsServer(const NatsServer&) = delete;
  NatsServer& operator=(const NatsServer&) = delete;
  ~NatsServer() {
    ::kill(process_, SIGKILL);
    ::waitpid(process_, nullptr, 0);
  }

  nats::Servers address() const {
    std::string ports;
    for (int tries = 0; tries < 3000 && !ports.ends_with('}'); ++tries) {
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
      std::ifstream(fmt::format("{}/nats-server_{}.ports", folder_.path(), process_)) >> ports;
    }
    const std::string from_url = ports.substr(ports.find("nats://"));
    nats::Servers servers;
    servers.urls = {from_url.substr(0, from_url.find('"'))};
    return servers;
  }

 private:
  TemporaryFolder folder_;
  pid_t process_ = 0;
};

TEST_CASE("a NATS subscription may be destroyed while messages arrive for it") {
  const NatsServer server;
  nats::Connection connection(server.address());
  const std::string bytes(200'000, 'x');
  // Overwrite freed memory, so that a use after free shows even in a library that is built without a
  // sanitizer.
  ::mallopt(M_PERTURB, 0xA5);
  for (int round = 0; round < 600; ++round) {
    nats::NatsSubscription subscription(connection);
    const std::string subject = subscription.open() + "a";
    for (int i = 0; i < 4; ++i) connection.publish({subject, bytes});
    REQUIRE(subscription.next(30 * kSecond).has_value());
    std::this_thread::sleep_for(std::chrono::microseconds(round % 200));
  }
  ::mallopt(M_PERTURB, 0);
}

TEST_CASE("a NATS subject is followed through a stream's subject_transform") {
  const auto stored = [](const std::string& from, const std::string& to, const std::string& subject) {
    return nats::stored_subject(
        {.spec = {}, .subjects = {"a.>", "b"}, .transform_from = from, .transform_to = to}, subject);
  };
  CHECK(stored("", "", "a.x") == "a.x");
  CHECK(stored("b", "c", "a.x") == "a.x");
  CHECK(stored("", "kept.>", "a.x") == "kept.a.x");
  CHECK(stored("a.*.*", "c.{{ Wildcard(2) }}.$1", "a.x.y") == "c.y.x");
  CHECK(stored("a.*.>", "c.$1.>", "a.*.y.>") == "c.*.y.>");
  CHECK(stored("a.*", "c.{{partition(3,1)}}", ">") == ">");
  CHECK_THROWS_AS(stored("a.*", "c.{{partition(3,1)}}", "a.x"), nats::NatsError);
  CHECK_THROWS_AS(stored("a.x", "c", "a.*"), nats::NatsError);
}

/// A format that is nothing but a footer, which has one byte for each row.
struct TallyCodec final : Encoder, Decoder {
  void begin(std::string& /*out*/) override { rows = 0; }
  void encode(const RowBatch& batch, std::string& /*out*/) override { rows += batch.size(); }
  void end(std::string& out) override { out.append(rows, '|'); }

  void start(ByteReader& its_input, const std::string& /*name*/) override { input = &its_input; }
  bool decode(RowBatch& batch) override {
    std::array<char, 100> bytes{};
    for (std::size_t left = input->read(bytes).value_or(0); left > 0; --left) batch.add(batch.new_row());
    return false;
  }

  std::size_t rows = 0;
  ByteReader* input = nullptr;
};

TEST_CASE_FIXTURE(ConnectorFixture, "a format with a footer is written and read whole in each NATS message") {
  const NatsServer server;
  nats::Connection connection(server.address());
  nats::JetStream jet_stream(connection);
  jet_stream.create({"tallies", "tallies", "", 1});
  Registry registry;
  const auto make_codec = [](const ConnectorSetup& /*setup*/) { return std::make_unique<TallyCodec>(); };
  registry.add_format(
      {.name = "tally", .framing = Format::Framing::Whole, .decoder = make_codec, .encoder = make_codec});
  schema = {{"symbol", Type::String}};
  time_column.reset();
  Settings settings;
  for (const Setting& key : Keys{{"nats", server.address().urls.front()},
                                 {"subject", "tallies"},
                                 {"format", "tally"},
                                 {"batch", "3"}})
    settings.set(key);
  const ConnectorRequest request{settings, "", "T", RowLayout(schema), time_column, *files, log, registry};

  Batch written(100);
  RowBatch rows = handle_of(written);
  for (int i = 0; i < 7; ++i) rows.add(rows.new_row());
  const std::unique_ptr<Sink> sink = nats::nats_sink(request);
  open(*sink);
  sink->write(rows, 1);
  CHECK(jet_stream.at("tallies", 2)->bytes == "|||");
  CHECK(jet_stream.at("tallies", 3)->bytes == "|");

  const std::unique_ptr<Source> reader = nats::nats_source(request);
  open(*reader);
  Batch received(100);
  for (int tries = 0; tries < 300 && received.rows() < 7; ++tries) read(*reader, received);
  CHECK(received.rows() == 7);
}

}  // namespace
}  // namespace weir::testing
