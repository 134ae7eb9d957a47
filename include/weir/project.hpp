#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "weir/detail/ports.hpp"
#include "weir/table.hpp"
#include "weir/time.hpp"

// The CMake package says where the standard modules are installed.
#ifndef WEIR_MODULES_DIR
#define WEIR_MODULES_DIR ""
#endif

namespace weir {

struct ProjectOptions {
  /// Each value as the command line would give it: "5 minutes", "IBM", "0.25".
  std::map<std::string, std::string> parameters = {};
  /// Where LOAD MODULE looks, after the loading file's folder and before the standard modules.
  std::vector<std::string> module_path = {};
  /// How far the clock trails the newest row, so that rows may come out of order.
  Interval max_delay = {};
};

/// Pushes structs into one input stream. It keeps its project's state alive.
template <class Struct>
class Input {
 public:
  /// Runs the row, and every callback that it leads to, before it returns. Views need last no longer.
  /// From inside a callback, the row is copied and runs after the current one.
  void push(const Struct& value) const {
    std::byte* row = door_->row();
    if constexpr (detail::Members<Struct>::kIsFlat) {
      if (row == nullptr) return door_->push(typename detail::Members<Struct>::OwnRow(value).data());
    }
    members_.write(row, value);
    door_->push(row);
  }

 private:
  friend class Project;
  Input() = default;

  detail::Members<Struct> members_;
  std::shared_ptr<detail::Door> door_;
};

/// A module with all that it loads, run by the caller's thread.
///
/// It starts no thread, opens no socket and reads no wall clock. A project, its inputs and its subscriptions
/// belong to one thread at a time. Failures throw weir::Error. What a callback throws comes out of the call
/// that led to it, once that input is done, and the project stays usable.
class Project {
 public:
  /// The project is called `main`, and looks for modules in the working folder first.
  static Project compile(std::string_view sql, const ProjectOptions& options = {}) {
    return from_text(sql, options, WEIR_MODULES_DIR);
  }

  /// The project is named after the file.
  static Project load(const std::string& path, const ProjectOptions& options = {}) {
    return from_file(path, options, WEIR_MODULES_DIR);
  }

  Project(Project&&) noexcept = default;
  Project& operator=(Project&&) noexcept = default;

  /// Each member must match a column by name and type. Other columns take their DEFAULT, else NULL. A table's
  /// rows are upserted.
  template <detail::HasFields Struct>
  Input<Struct> input(std::string_view stream) {
    Input<Struct> input;
    input.door_ = open(stream, input.members_.shape());
    return input;
  }

  /// Each member must match a column by name and type. Views are valid during the call. A NULL for a member
  /// that is not a std::optional is a row error.
  template <detail::HasFields Struct, std::invocable<const Struct&> Callback>
  Subscription subscribe(std::string_view stream, Callback callback) {
    return attach(stream, std::make_unique<detail::TypedSubscriber<Struct, Callback>>(std::move(callback)));
  }

  Table table(std::string_view name);

  /// Runs `work` between inputs: at once, or from inside a callback, when the current input is done.
  void post(std::function<void()> work);

  /// Moves the clock on, which closes the windows that end by then.
  void advance_to(Timestamp time);
  /// The end of input, which closes every window. Nothing can be pushed after it.
  void finish();

 private:
  explicit Project(std::shared_ptr<detail::Host> host) : host_(std::move(host)) {}

  static Project from_text(std::string_view sql, const ProjectOptions& options, const char* standard_modules);
  static Project from_file(const std::string& path, const ProjectOptions& options,
                           const char* standard_modules);
  std::shared_ptr<detail::Door> open(std::string_view stream, detail::Shape shape);
  Subscription attach(std::string_view stream, std::unique_ptr<detail::Subscriber> subscriber);

  std::shared_ptr<detail::Host> host_;
};

}  // namespace weir
