#include "weir/project.hpp"

#include <filesystem>
#include <utility>

#include <fmt/core.h>

#include "api/doors.hpp"
#include "api/struct_match.hpp"
#include "plan/wiring.hpp"
#include "project/compile.hpp"

namespace weir {
namespace {

using detail::Host;

std::shared_ptr<Host> host_of(std::string name, SourceFile module, const ProjectOptions& options,
                              std::string_view standard_modules) {
  if (options.max_delay < Interval::zero()) throw Error("max_delay cannot be negative");
  plan::PlanRequest request{std::move(name), std::make_shared<const SourceFile>(std::move(module))};
  for (const auto& [parameter, value] : options.parameters)
    request.parameters.push_back({{parameter, {}}, value});
  request.module_path = options.module_path;
  if (!standard_modules.empty()) request.module_path.emplace_back(standard_modules);
  const MachineOptions machine{.max_delay = options.max_delay.count(),
                               .kernels = ir::backend_from_environment()};
  return std::make_shared<Host>(compile_alone(request, *local_file_system(), *standard_error_log()), machine);
}

}  // namespace

Project Project::from_text(std::string_view sql, const ProjectOptions& options,
                           const char* standard_modules) {
  return Project(host_of("main", {"<sql>", std::string(sql)}, options, standard_modules));
}

Project Project::from_file(const std::string& path, const ProjectOptions& options,
                           const char* standard_modules) {
  return Project(host_of(std::filesystem::path(path).stem(),
                         {path, read_source_text(*local_file_system(), path)}, options, standard_modules));
}

std::shared_ptr<detail::Door> Project::open(std::string_view stream, detail::Shape shape) {
  const Machine& machine = host_->machine();
  const Machine::Port& port = machine.port(machine.plan().input_of(machine.plan().stream_at(stream, {}), {}));
  return make_door(
      host_, port, shape,
      match_struct(shape, port.layout, fmt::format("the stream {}", stream), detail::StructUse::Push));
}

Subscription Project::attach(std::string_view stream, std::unique_ptr<detail::Subscriber> subscriber) {
  const Machine& machine = host_->machine();
  const plan::StreamId id = machine.plan().stream_at(stream, {});
  plan::check_is_stream(machine.plan().streams[id], {});
  match_struct(subscriber->shape(), machine.graph().stream(id).layout(), fmt::format("the stream {}", stream),
               detail::StructUse::Subscribe);
  return host_->subscribe(id, std::move(subscriber));
}

Table Project::table(std::string_view name) { return {host_, host_->machine().plan().table_at(name, {})}; }

// A callback may drop the project, so these hold on to its state.

void Project::advance_to(Timestamp time) {
  std::shared_ptr(host_)->advance_to(time.time_since_epoch().count());
}

void Project::post(std::function<void()> work) { std::shared_ptr(host_)->post(std::move(work)); }

void Project::finish() { std::shared_ptr(host_)->finish(); }

Subscription& Subscription::operator=(Subscription&& other) noexcept {
  Subscription ending(std::move(other));
  std::swap(host_, ending.host_);
  std::swap(subscriber_, ending.subscriber_);
  return *this;
}

Subscription::~Subscription() {
  if (const auto host = host_.lock()) host->unsubscribe(*subscriber_);
}

}  // namespace weir
