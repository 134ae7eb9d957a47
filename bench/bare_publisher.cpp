// A baseline that publishes to JetStream with the NATS client alone, without Weir.
// usage: weir_bare_publisher URL SUBJECT ROUNDS MESSAGES BYTES
// Each round publishes MESSAGES messages of BYTES bytes asynchronously, and waits until all are stored. The
// program prints the seconds that all rounds took.
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string>

#include <nats/nats.h>

namespace {

void check(natsStatus status) {
  if (status == NATS_OK) return;
  nats_PrintLastErrorStack(stderr);
  std::exit(1);
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 6) return 2;
  natsOptions* options = nullptr;
  natsConnection* connection = nullptr;
  jsCtx* jet_stream = nullptr;
  check(natsOptions_Create(&options));
  check(natsOptions_SetURL(options, argv[1]));
  check(natsOptions_SetSendAsap(options, true));
  check(natsConnection_Connect(&connection, options));
  check(natsConnection_JetStream(&jet_stream, connection, nullptr));

  const auto number = [&](int argument) {
    return static_cast<int>(std::strtol(argv[argument], nullptr, 10));
  };
  const std::string message(number(5), 'x');
  const auto start = std::chrono::steady_clock::now();
  for (int round = 0; round < number(3); ++round) {
    for (int i = 0; i < number(4); ++i)
      check(js_PublishAsync(jet_stream, argv[2], message.data(), number(5), nullptr));
    check(js_PublishAsyncComplete(jet_stream, nullptr));
  }
  std::printf("%f\n", std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  jsCtx_Destroy(jet_stream);
  natsConnection_Destroy(connection);
  natsOptions_Destroy(options);
}
