// Declares the overloads of built-in functions. A C++ function's SQL types are deduced from its signature.
#pragma once

#include <span>
#include <utility>

#include <weir/error.hpp>
#include <weir/time.hpp>

#include "functions/catalog.hpp"

namespace weir::declaring {

using Int = std::int32_t;
using Long = std::int64_t;
using String = std::string_view;

struct Blob {
  std::string_view bytes;
};
/// Any value, cast to a string.
struct AsText {
  std::string_view text;
};
/// The option letters with which a regex is compiled.
struct Options {
  std::string_view letters;
};
/// A value of the call's generic type T. It may be a NULL element of a list.
struct Element {
  RowRef row;
};
/// All the remaining arguments.
template <Operand::Form kForm>
struct Rest {
  std::span<const CallSite::Cell> cells;
};

/// Maps a C++ type to its SQL type, and reads and writes its values. A type without a specialization, such as
/// a regex, is constructed from a string argument and cached.
template <class T>
struct SqlTypeTraits {
  static std::shared_ptr<const void> prepare(std::string_view text, std::string_view options) {
    if constexpr (std::is_constructible_v<T, String, String>) {
      return std::make_shared<const T>(text, options);
    } else {
      return std::make_shared<const T>(text);
    }
  }
  static Operand operand() { return {.type = Type::String, .prepare = prepare}; }
  static const T& read(CallSite& call, std::size_t index) {
    return *static_cast<const T*>(call.prepared(index, prepare));
  }
};

template <class T, Type::Kind kKind>
struct PlainTypeTraits {
  static Operand operand() { return {kKind}; }
  static T read(CallSite& call, std::size_t index) { return call.arguments()[index].load<T>(); }
  static void write(CallSite& call, T value) { call.result().place.store(call.result().row.data(), value); }
};
template <>
struct SqlTypeTraits<bool> : PlainTypeTraits<bool, Type::Bool> {};
template <>
struct SqlTypeTraits<Int> : PlainTypeTraits<Int, Type::Int> {};
template <>
struct SqlTypeTraits<Long> : PlainTypeTraits<Long, Type::Long> {};
template <>
struct SqlTypeTraits<double> : PlainTypeTraits<double, Type::Double> {};

template <class T, Type::Kind kKind>
struct TimeTypeTraits {
  static Operand operand() { return {kKind}; }
  static T read(CallSite& call, std::size_t index) {
    return T(Interval(call.arguments()[index].load<Nanos>()));
  }
  static void write(CallSite& call, T value) { SqlTypeTraits<Long>::write(call, (value - T()).count()); }
};
template <>
struct SqlTypeTraits<Timestamp> : TimeTypeTraits<Timestamp, Type::Timestamp> {};
template <>
struct SqlTypeTraits<Interval> : TimeTypeTraits<Interval, Type::Interval> {};

template <class T>
struct BytesTypeTraits {
  static T read(CallSite& call, std::size_t index) { return {call.arguments()[index].load<Text>().view()}; }
};
template <>
struct SqlTypeTraits<String> : BytesTypeTraits<String> {
  static Operand operand() { return {Type::String}; }
  static void write(CallSite& call, String text) { call.set_text_result(text); }
};
template <>
struct SqlTypeTraits<Blob> : BytesTypeTraits<Blob> {
  static Operand operand() { return {Type::Blob}; }
  static void write(CallSite& call, Blob blob) { call.set_text_result(blob.bytes); }
};
template <>
struct SqlTypeTraits<AsText> : BytesTypeTraits<AsText> {
  static Operand operand() { return {.form = Operand::Form::AsText}; }
};
template <>
struct SqlTypeTraits<Options> : BytesTypeTraits<Options> {
  static Operand operand() { return {.type = Type::String, .is_options = true}; }
};

template <>
struct SqlTypeTraits<Element> {
  static Operand operand() { return {.form = Operand::Form::Element, .takes_null = true}; }
  static Element read(CallSite& call, std::size_t index) { return {call.arguments()[index].row.data()}; }
  static void write(CallSite& call, Element element) {
    unpack_element(call.result().layout, element.row, call.result().row.data());
  }
};

template <Operand::Form kForm>
struct SqlTypeTraits<Rest<kForm>> {
  static Operand operand() { return {.form = kForm, .takes_null = true, .repeats = true}; }
  static Rest<kForm> read(CallSite& call, std::size_t index) {
    return {std::span(call.arguments()).subspan(index)};
  }
};

template <class T>
struct SqlTypeTraits<std::optional<T>> {
  static Operand operand() {
    Operand nullable = SqlTypeTraits<T>::operand();
    nullable.takes_null = true;
    return nullable;
  }
  static std::optional<T> read(CallSite& call, std::size_t index) {
    return call.arguments()[index].is_null() ? std::nullopt
                                             : std::optional(SqlTypeTraits<T>::read(call, index));
  }
  static void write(CallSite& call, const std::optional<T>& value) {
    call.result().place.set_null(call.result().row.data(), !value);
    if (value) SqlTypeTraits<T>::write(call, *value);
  }
};

template <class T>
Operand list_operand() {
  if constexpr (std::is_same_v<T, Element>) return {.form = Operand::Form::List};
  return {Type::list(SqlTypeTraits<T>::operand().type)};
}

/// An argument that is a list.
template <class T>
class List {
 public:
  List(const RowLayout& layout, const char* list) : layout_(&layout), elements_(layout, list) {}

  std::size_t size() const { return elements_.size(); }
  const Column& column() const { return (*layout_)[0]; }
  bool is_null(std::size_t index) const { return column().place.is_null(elements_[index].bytes); }

  T operator[](std::size_t index) const {
    if constexpr (std::is_same_v<T, Element>) {
      return {elements_[index]};
    } else if constexpr (std::is_same_v<T, String>) {
      return elements_[index].text(column().place).view();
    } else {
      return column().place.template load<T>(elements_[index].bytes);
    }
  }

 private:
  const RowLayout* layout_;
  ListElements elements_;
};

template <class T>
struct SqlTypeTraits<List<T>> {
  static Operand operand() { return list_operand<T>(); }
  static List<T> read(CallSite& call, std::size_t index) {
    const CallSite::Cell& cell = call.arguments()[index];
    return {*cell.layout[0].elements, cell.load<Text>().data};
  }
};

/// Builds a list result. The values that are added must stay valid until the function returns.
template <class T>
class NewList {
 public:
  explicit NewList(CallSite& call) : call_(&call) { call.begin_list(); }

  void add_null() { place().set_null(call_->add_element(), true); }
  void add(T value) {
    if constexpr (std::is_same_v<T, Element>) {
      unpack_element(call_->element_layout(), value.row, call_->add_element());
    } else if constexpr (std::is_same_v<T, String>) {
      place().store(call_->add_element(), Text::of(value));
    } else {
      place().store(call_->add_element(), value);
    }
  }

 private:
  const Place& place() const { return call_->element_layout()[0].place; }

  CallSite* call_;
};

template <class T>
struct SqlTypeTraits<NewList<T>> {
  static Operand operand() { return list_operand<T>(); }
  static void write(CallSite& call, NewList<T> /*list*/) { call.finish_list(); }
};

template <class Parameter>
using SqlTypeTraitsOf = SqlTypeTraits<std::remove_cvref_t<Parameter>>;

template <class Result, class... Parameters, class Apply>
void read_and_apply(CallSite& call, const Apply& apply) {
  [&]<std::size_t... Index>(std::index_sequence<Index...>) {
    SqlTypeTraits<Result>::write(call, apply(SqlTypeTraitsOf<Parameters>::read(call, Index)...));
  }(std::index_sequence_for<Parameters...>{});
}

template <class Result, class... Parameters>
Overload overload_for(Result (*function)(Parameters...)) {
  const auto invoke = [](CallSite& call, CppBody::Erased erased) {
    read_and_apply<Result, Parameters...>(call, reinterpret_cast<Result (*)(Parameters...)>(erased));
  };
  return {{SqlTypeTraitsOf<Parameters>::operand()...},
          SqlTypeTraits<Result>::operand(),
          CppBody{invoke, reinterpret_cast<CppBody::Erased>(function)}};
}

template <class Result, class... Parameters>
Overload overload_for(Result (*function)(CallSite&, Parameters...)) {
  const auto invoke = [](CallSite& call, CppBody::Erased erased) {
    read_and_apply<Result, Parameters...>(call, [&](Parameters... arguments) {
      return reinterpret_cast<Result (*)(CallSite&, Parameters...)>(erased)(call, arguments...);
    });
  };
  return {{SqlTypeTraitsOf<Parameters>::operand()...},
          SqlTypeTraits<Result>::operand(),
          CppBody{invoke, reinterpret_cast<CppBody::Erased>(function)}};
}

/// Declares an overload written in C++: a function, or a lambda that captures nothing. Its first parameter
/// may be the CallSite.
template <class Body>
Overload cpp(Body body, std::vector<Value> defaults = {}) {
  Overload overload = overload_for(+body);
  overload.defaults = std::move(defaults);
  return overload;
}

/// Declares an overload that is lowered to IR, so that kernels compute it inline.
inline Overload inlined(Function function, const std::vector<Type>& parameters, const Type& result) {
  Overload overload{{}, {result}, function};
  for (const Type& type : parameters) overload.parameters.push_back({type});
  return overload;
}

inline Overload intrinsic(Intrinsic body, const Type& result) { return {{{Type::Double}}, {result}, body}; }

/// Declares an overload that expands to a SQL expression.
inline Overload sql(std::vector<Operand> parameters, SqlBody body) {
  return {std::move(parameters), {}, std::move(body)};
}

inline const Operand kAnyDecimal{.form = Operand::Form::AnyDecimal};
inline const Operand kAnyElement{.form = Operand::Form::Element};
inline const Operand kAnyList{.form = Operand::Form::List};

}  // namespace weir::declaring
