#include "server/daemon.hpp"

#include <future>

#include "server/listener.hpp"
#include "server/network_thread.hpp"
#include "server/query/query_thread.hpp"

namespace weir::server {
namespace {

using Clock = std::chrono::steady_clock;

/// How long a shutdown waits for request bodies that are still arriving, and then again for rows that are
/// still being sent.
constexpr std::chrono::seconds kGracePeriod{5};
/// How long a shutdown waits for cancelled live queries to tell their clients why they ended.
constexpr std::chrono::seconds kCancelGracePeriod{1};
/// There are several background threads, because an undeploy may block one of them.
constexpr std::size_t kBackgroundThreads = 3;

}  // namespace

struct Daemon::Parts {
  Parts(Config config, const Topology& topology, Endpoints endpoints, DataFolder* data,
        std::span<const Asset> assets, FileSystem& files, Log& log)
      : settings(ServerSettings::from(config)),
        listener(network->executor(), settings),
        address(listener.address().text()),
        catalog(std::move(config), topology, std::move(endpoints), data, listener.address().port, settings,
                files, log),
        context{network->executor(),
                settings,
                catalog,
                log,
                background,
                {network->executor(), settings.max_backlog, log},
                assets} {}

  void run_on_network_thread(const std::function<void()>& work) const {
    std::promise<void> done;
    net::post(network->executor(), [&] {
      work();
      done.set_value();
    });
    done.get_future().wait();
  }

  std::unique_ptr<NetworkThread> network = std::make_unique<NetworkThread>();
  ServerSettings settings;
  Listener listener;
  std::string address;
  Catalog catalog;
  ThreadPool background{kBackgroundThreads};
  ServerContext context;
  bool is_stopped = false;
};

Daemon::Daemon(Config config, const Topology& topology, Endpoints endpoints, Supervisor::Kind kind,
               DataFolder* data, std::span<const Asset> assets, FileSystem& files, Log& log)
    : parts_(std::make_unique<Parts>(std::move(config), topology, std::move(endpoints), data, assets, files,
                                     log)) {
  parts_->catalog.start(kind);
  parts_->listener.start(parts_->context);
}

Daemon::~Daemon() {
  if (!parts_->is_stopped) stop();
}

const std::string& Daemon::address() const { return parts_->address; }

RunResult Daemon::stop() {
  Listener& listener = parts_->listener;
  ServerContext& context = parts_->context;
  parts_->is_stopped = true;
  parts_->run_on_network_thread([&] {
    context.is_stopping = true;
    context.broadcasters.expect_end();
    listener.close();
    // Live queries keep running for now, because they must still receive the projects' last rows.
    for (const QueryThread* query : context.query_threads) {
      if (!query->is_live()) query->budget()->cancel(std::string(kDaemonIsStopping));
    }
  });
  const std::shared_ptr view = parts_->catalog.view();
  for (const auto& worker : view->workers) worker->begin_shutdown();
  context.ends.wait_until([&] { return context.publishers == 0; }, Clock::now() + kGracePeriod);
  parts_->run_on_network_thread([&] { listener.close_connections(Listener::Which::AllButReaders); });

  RunResult result = parts_->catalog.stop();
  context.ends.wait_until([&] { return listener.has_ended(); }, Clock::now() + kGracePeriod);
  parts_->run_on_network_thread([&] {
    for (const QueryThread* query : context.query_threads)
      query->budget()->cancel(std::string(kDaemonIsStopping));
  });
  context.ends.wait_until([&] { return context.queries == 0; }, Clock::now() + kCancelGracePeriod);
  parts_->run_on_network_thread([&] { listener.close_connections(Listener::Which::All); });
  context.ends.wait_until([&] { return listener.has_ended(); });
  // Waits for the network thread to leave the handler in which the last connection ended.
  parts_->run_on_network_thread([] {});
  return result;
}

void check_server(const Config& config) { ServerSettings::from(config); }

}  // namespace weir::server
