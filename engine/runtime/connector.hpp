// What brings rows to a runtime and takes them away. Making a source or sink only checks its settings;
// `open` is the first to touch the outside. Calls come from any thread, but one at a time.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "base/file.hpp"
#include "base/log.hpp"
#include "runtime/batch.hpp"
#include "runtime/settings.hpp"
#include "schema/row_layout.hpp"
#include "weir/detail/ports.hpp"

namespace weir {

class Connector {
 public:
  virtual ~Connector() = default;

  /// What messages call it.
  virtual std::string name() const = 0;
  /// The file that it reads or writes, if any.
  virtual std::optional<std::string> path() const = 0;
  virtual void open() = 0;
};

class Source : public Connector {
 public:
  /// Adds rows until the batch is full or the next would have to be waited for; false means that there
  /// will be no more. Rows that are not marked as rejected fit the stream's constraints. If it throws,
  /// the rows that are in the batch still count.
  virtual bool read(Batch& batch) = 0;
  virtual Progress progress() const = 0;
};

class Sink : public Connector {
 public:
  virtual void write(const Batch& batch) = 0;
  virtual void close() = 0;
};

/// What a source or sink is made for. The file system and the log outlive it; the rest may not.
struct ConnectorRequest {
  /// All its keys but `stream`.
  const Settings& settings;
  /// What relative paths start from; empty for the working folder.
  std::string folder;
  std::string stream_name;
  /// A TIME column is NOT NULL here.
  RowLayout layout;
  std::optional<std::size_t> time_column;
  FileSystem& files;
  Log& log;
};

/// The kinds of sources and sinks, each under the key that chooses it: `file`, `generate`.
struct detail::ConnectorKinds {
  template <class Made>
  using Factories = std::map<std::string, std::function<std::unique_ptr<Made>(const ConnectorRequest&)>>;

  Factories<Source> sources;
  Factories<Sink> sinks;
};

using detail::ConnectorKinds;
using detail::file_connectors;

}  // namespace weir
