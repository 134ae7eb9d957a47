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

#include "connectors/nats/connection.hpp"
#include "support/temporary_folder.hpp"

namespace weir::testing {
namespace {

class NatsServer {
 public:
  NatsServer() {
    std::string shell = "sh", flag = "-c";
    std::string command = fmt::format(
        "PATH=$PATH:/usr/sbin; exec nats-server -a 127.0.0.1 -p -1 -l /dev/null --ports_file_dir '{}'",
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

}  // namespace
}  // namespace weir::testing
