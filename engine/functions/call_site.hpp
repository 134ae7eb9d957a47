#pragma once

#include <exception>
#include <memory>
#include <vector>

#include "functions/kernel_context.hpp"
#include "schema/packed_list.hpp"

namespace weir {

constexpr std::size_t kLongestText = std::size_t{256} << 20U;

/// Makes what an argument such as a pattern or a zone stands for. Throws an Error if it stands for nothing.
using Prepare = std::shared_ptr<const void> (*)(std::string_view text, std::string_view options);

/// One place in a kernel where the C++ of a built-in function is called. Each value has a row to itself,
/// which is laid out like an element of a list of its type.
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
    /// Whether it is written once, and not for each use.
    bool is_constant = false;
    /// What such a one has been prepared into.
    std::shared_ptr<const void> meaning = {};
  };

  /// `options` is the argument, if any, that goes into preparing the others.
  CallSite(const std::vector<Type>& argument_types, const Type& result_type,
           std::optional<std::size_t> options);

  std::vector<Cell>& arguments() { return arguments_; }
  Cell& result() { return result_; }

  /// Before each use.
  void begin(KernelContext& context) { context_ = &context; }
  KernelContext& context() const { return *context_; }

  const void* prepared(std::size_t argument, Prepare prepare) {
    const void* constant = arguments_[argument].meaning.get();
    return constant != nullptr ? constant : prepare_anew(argument, prepare);
  }

  /// Empty memory for a result that is text.
  std::string& new_text() const {
    context_->scratch.clear();
    return context_->scratch;
  }
  void give_text(std::string_view text);

  // For a result that is a list. Adding gives a row of zeros.
  void begin_list() { elements_.clear(); }
  const RowLayout& element_layout() const { return *result_.layout[0].elements; }
  std::byte* add_element();
  void give_list();

  /// Empty memory for sorting.
  std::vector<std::size_t>& new_positions() {
    positions_.clear();
    return positions_;
  }

 private:
  struct Prepared {
    std::size_t argument;
    std::string text;
    std::string options;
    std::shared_ptr<const void> meaning = {};
    std::exception_ptr failure = {};
  };

  /// The latest few are remembered, as an argument that is no constant mostly has a few values.
  const void* prepare_anew(std::size_t argument, Prepare prepare);

  std::vector<Cell> arguments_;
  Cell result_;
  std::optional<std::size_t> options_;
  std::vector<Prepared> prepared_;
  std::vector<std::byte> elements_;
  std::vector<std::size_t> positions_;
  KernelContext* context_ = nullptr;
};

/// Throws an Error past kLongestText, or past the thread's Budget.
void check_text_size(std::size_t size);

}  // namespace weir
