// The small input stream that most API tests use, and subscribers that record the rows they receive.
#pragma once

#include <string>
#include <vector>

#include <weir/weir.hpp>

#include "support/messages.hpp"

namespace weir::testing {

inline Timestamp at(std::int64_t second) { return Timestamp(std::chrono::seconds(second)); }

struct Tick {
  Timestamp time;
  std::int64_t n = 0;
};
WEIR_FIELDS(Tick, time, n)

/// Compiles a project that has the input `Ticks` and the given statements.
inline Project with_ticks(const std::string& statements = "", const ProjectOptions& options = {}) {
  return Project::compile("CREATE INPUT STREAM Ticks (time timestamp, n long) TIME time;\n" + statements,
                          options);
}

template <class Struct>
class Recorder {
 public:
  /// `source` is a Project or a Runtime.
  template <class Source>
  Recorder(Source& source, std::string_view stream)
      : subscription_(
            source.template subscribe<Struct>(stream, [this](const Struct& row) { rows_.push_back(row); })) {}

  const std::vector<Struct>& rows() const { return rows_; }

 private:
  std::vector<Struct> rows_;
  Subscription subscription_;
};

struct Number {
  std::int64_t n = 0;
};
WEIR_FIELDS(Number, n)

/// Records a stream's column `n`.
class NumberRecorder : Recorder<Number> {
 public:
  using Recorder::Recorder;

  /// Returns the recorded numbers, such as "1 2 3".
  std::string text() const {
    Lines numbers;
    for (const Number& row : rows()) numbers.push_back(std::to_string(row.n));
    return joined(numbers, " ");
  }
};

}  // namespace weir::testing
