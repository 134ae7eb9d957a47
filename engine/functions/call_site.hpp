// How a kernel passes arguments to a built-in function that is written in C++, and receives its result.
#pragma once

#include <exception>
#include <memory>
#include <vector>

#include "functions/kernel_context.hpp"
#include "schema/packed_list.hpp"

namespace weir {

constexpr std::size_t kMaxTextBytes = std::size_t{256} << 20U;

/// Compiles a string argument, such as a regex or a time zone's name, into the object that the function uses.
/// Throws an Error if the string is invalid.
using Prepare = std::shared_ptr<const void> (*)(std::string_view text, std::string_view options);

/// One place in a kernel that calls a built-in C++ function. Each argument, and the result, has a one-column
/// row of its own, laid out like an element of a list of its type.
class CallSite {
 public:
  struct Cell {
    explicit Cell(const Type& type) : layout({{"", type}}), place(layout[0].place), row(layout.size()) {}

    bool is_null() const { return place.is_null(row.data()); }
    template <class T>
    T load() const {
      return place.load<T>(row.data());
    }

    RowLayout layout;
    Place place;
    std::vector<std::byte> row;
    /// Whether the value is a literal, which is written once and not before each call.
    bool is_constant = false;
    /// The prepared form of a constant argument, or null until it is first needed.
    std::shared_ptr<const void> prepared = {};
  };

  /// `options` is the index of the argument, if any, that is passed to Prepare with the others.
  CallSite(const std::vector<Type>& argument_types, const Type& result_type,
           std::optional<std::size_t> options);

  std::vector<Cell>& arguments() { return arguments_; }
  Cell& result() { return result_; }

  /// Must be called before each call of the function.
  void begin(KernelContext& context) { context_ = &context; }
  KernelContext& context() const { return *context_; }

  const void* prepared(std::size_t argument, Prepare prepare) {
    const void* constant = arguments_[argument].prepared.get();
    return constant != nullptr ? constant : find_or_prepare(argument, prepare);
  }

  /// Returns an empty scratch string in which to build a text result.
  std::string& new_text() const {
    context_->scratch.clear();
    return context_->scratch;
  }
  void set_text_result(std::string_view text);

  // These functions build a list result. `add_element` returns a zeroed row for the caller to fill.
  void begin_list() { elements_.clear(); }
  const RowLayout& element_layout() const { return *result_.layout[0].elements; }
  std::byte* add_element();
  void finish_list();

  /// Returns an empty scratch vector, for sorting a list's elements by index.
  std::vector<std::size_t>& new_positions() {
    positions_.clear();
    return positions_;
  }

 private:
  struct Prepared {
    std::size_t argument;
    std::string text;
    std::string options;
    std::shared_ptr<const void> object = {};
    std::exception_ptr failure = {};
  };

  /// Caches the most recently used results, as an argument that is not constant usually has few distinct
  /// values.
  const void* find_or_prepare(std::size_t argument, Prepare prepare);

  std::vector<Cell> arguments_;
  Cell result_;
  std::optional<std::size_t> options_;
  std::vector<Prepared> prepared_;
  std::vector<std::byte> elements_;
  std::vector<std::size_t> positions_;
  KernelContext* context_ = nullptr;
};

/// Throws if `size` exceeds kMaxTextBytes or the thread's Budget.
void check_text_size(std::size_t size);

}  // namespace weir
