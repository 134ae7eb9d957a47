// The type-erased C++ modules, functions, connectors and formats that a Registry holds. Not part of the API.
#pragma once

#include <functional>
#include <map>

#include "weir/detail/members.hpp"

namespace weir {

class ModuleContext;
class ConnectorSetup;
class Registry;
class Settings;
class Sink;
class Source;
class StoreDriver;
struct Format;

namespace detail {

struct NativeModule {
  std::string name;
  std::string declarations;
  std::function<std::shared_ptr<void>(ModuleContext&)> make;
};

/// One call site of a C++ function in a query.
class FunctionCall {
 public:
  virtual ~FunctionCall() = default;

  /// The shapes of the parameters, followed by the shape of the result.
  virtual std::vector<StructShape> shapes() = 0;
  /// Calls the function. Returns false if an argument has a NULL that its C++ type cannot hold. The result
  /// borrows from this object.
  virtual bool run(const std::byte* arguments, std::byte* result) = 0;
};

template <class Result, class... Parameters>
class TypedFunctionCall final : public FunctionCall {
 public:
  using Function = std::function<Result(Parameters...)>;

  explicit TypedFunctionCall(std::shared_ptr<const Function> function) : function_(std::move(function)) {}

  std::vector<StructShape> shapes() override {
    return std::apply([&](auto&... each) { return std::vector{each.cell.shape()..., result_.cell.shape()}; },
                      arguments_);
  }

  bool run(const std::byte* arguments, std::byte* result) override {
    const auto call = [&](auto&... each) {
      if ((... || (each.cell.read(arguments, each.value) != nullptr))) return false;
      result_.value = (*function_)(each.value...);
      result_.cell.write(result, result_.value);
      return true;
    };
    return std::apply(call, arguments_);
  }

 private:
  template <class T>
  struct TypedValue {
    SingleValue<std::remove_cvref_t<T>> cell;
    std::remove_cvref_t<T> value{};
  };

  std::shared_ptr<const Function> function_;
  std::tuple<TypedValue<Parameters>...> arguments_;
  TypedValue<Result> result_;
};

struct NativeFunction {
  std::string name;
  std::vector<MemberInfo> parameters;
  MemberInfo result;
  std::function<std::unique_ptr<FunctionCall>()> new_call;
};

template <class Result, class... Parameters>
NativeFunction native_function(std::string name, std::function<Result(Parameters...)> function) {
  using Call = TypedFunctionCall<Result, Parameters...>;
  return {std::move(name),
          {Cell<std::remove_cvref_t<Parameters>>::kInfo...},
          Cell<std::remove_cvref_t<Result>>::kInfo,
          [shared = std::make_shared<const typename Call::Function>(std::move(function))] {
            return std::make_unique<Call>(shared);
          }};
}

using SourceFactory = std::function<std::unique_ptr<Source>(const ConnectorSetup&)>;
using SinkFactory = std::function<std::unique_ptr<Sink>(const ConnectorSetup&)>;

struct Extensions {
  static const Extensions& of(const Registry& registry);
  static Extensions& of(Registry& registry);

  void add(NativeModule module);
  void add(NativeFunction function);

  std::map<std::string, std::shared_ptr<const NativeModule>, std::less<>> modules;
  /// The overloads of each function, by its name in lower case.
  std::map<std::string, std::vector<std::shared_ptr<const NativeFunction>>, std::less<>> functions;
  /// The kinds of sources, sinks and stores, each under the config key that chooses it.
  std::map<std::string, SourceFactory> sources;
  std::map<std::string, SinkFactory> sinks;
  std::map<std::string, std::function<std::shared_ptr<StoreDriver>(const Settings&)>> stores;
  /// These make bindings to other daemons. Their keys are `uri`, `strict_bindings` and those of the peer, and
  /// their stream is the local stream's URI.
  SourceFactory remote_input;
  SinkFactory remote_output;
  std::map<std::string, std::shared_ptr<const Format>> formats;
};

}  // namespace detail
}  // namespace weir
