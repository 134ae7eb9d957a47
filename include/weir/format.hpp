// Formats, which turn bytes into rows and back. Any source or sink that carries bytes can use any of them.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "weir/bytes.hpp"
#include "weir/row_batch.hpp"

namespace weir {

class ConnectorSetup;

/// Reads the rows of one input after another: files, requests, connections or messages.
class Decoder {
 public:
  virtual ~Decoder() = default;

  /// Starts on an input, and forgets any earlier one. `input` stays valid until the next call. `name` is for
  /// messages.
  virtual void start(ByteReader& input, const std::string& name) = 0;
  /// Adds rows, and returns false once the input has ended and all its rows are added. It must return when
  /// the batch is full or the input has no bytes just now, and may return sooner if it has read some. A row
  /// that cannot be read is added with `RowBatch::reject`. Throws if the rest of the input cannot be read.
  virtual bool decode(RowBatch& batch) = 0;

  /// Reads and checks a header. It is called for files, so that a wrong file fails before any output opens.
  virtual void read_header() {}
  /// For an input that has broken off: rejects what there is of an incomplete last row.
  virtual void break_off(RowBatch& /*batch*/) {}
  /// How many records of this input the format's keys have filtered out.
  virtual std::uint64_t skipped() const { return 0; }
};

/// Writes the rows of one output after another, by appending bytes to `out`.
class Encoder {
 public:
  virtual ~Encoder() = default;

  /// Starts an output. Except under Framing::Whole, each call must append the same bytes.
  virtual void begin(std::string& /*out*/) {}
  /// Except under Framing::Whole, a row's bytes must not depend on earlier rows, as readers may join late.
  virtual void encode(const RowBatch& rows, std::string& out) = 0;
  /// Ends an output. Only a format with Framing::Whole may append anything.
  virtual void end(std::string& /*out*/) {}
};

struct Format {
  /// How a format's bytes may be cut up, which decides what can carry them.
  enum class Framing {
    /// UTF-8 text, in which each row ends with a line break.
    Lines,
    /// Any header, and then rows that can be read as they arrive and appended to later.
    Records,
    /// Rows can be read only once the input has ended, as with a footer. TCP cannot carry that.
    Whole,
  };

  /// The value of the key `format` that chooses it.
  std::string name;
  Framing framing = Framing::Records;
  /// The endings of file names that choose it, in lower case: ".csv".
  std::vector<std::string> extensions = {};
  /// The HTTP media types that choose it, in lower case. Weir sends the first.
  std::vector<std::string> media_types = {};
  /// The keys that it reads from the config of a source, and of a sink.
  std::vector<std::string> source_keys = {};
  std::vector<std::string> sink_keys = {};
  /// Either may be empty, for a format that is only read or only written.
  std::function<std::unique_ptr<Decoder>(const ConnectorSetup&)> decoder = {};
  std::function<std::unique_ptr<Encoder>(const ConnectorSetup&)> encoder = {};
};

}  // namespace weir
