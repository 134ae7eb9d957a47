// The fixture that the tests of sources and sinks share.
#pragma once

#include <deque>

#include "connectors/file_connectors.hpp"
#include "runtime/channel/batch_state.hpp"
#include "runtime/endpoints/health_context.hpp"
#include "support/memory_log.hpp"
#include "support/messages.hpp"
#include "support/row_text.hpp"
#include "support/temporary_folder.hpp"

namespace weir::testing {

/// Makes the standard connectors for a stream T, with paths relative to a temporary folder.
struct ConnectorFixture {
  using Keys = std::vector<Setting>;

  Schema schema{{"time", Type::Timestamp, true}, {"symbol", Type::String}};
  std::optional<std::size_t> time_column = 0;
  TemporaryFolder folder;
  std::unique_ptr<FileSystem> files = local_file_system();
  MemoryLog log;
  std::deque<HealthContext> contexts;

  std::unique_ptr<Source> source(const std::string& kind, const Keys& keys) {
    return make(detail::Extensions::of(file_connectors()).sources.at(kind), keys);
  }

  std::unique_ptr<Sink> file_sink(const Keys& keys) {
    return make(detail::Extensions::of(file_connectors()).sinks.at("file"), keys);
  }

  Lines lines_of(const Batch& batch) const {
    const RowLayout layout(schema);
    Lines lines;
    for (const Batch::Entry& entry : batch.entries()) {
      std::string& line = lines.emplace_back(row_text(layout, entry.row));
      if (entry.rejection != nullptr) line += rejection_text(*entry.rejection);
      if (entry.origin != nullptr) line += origin_text(*entry.origin);
    }
    return lines;
  }

  void open(Source& source) { source.open(contexts.emplace_back(source, log), {}); }
  void open(Sink& sink) { sink.open(contexts.emplace_back(sink, log), {}); }
  RowBatch handle_of(Batch& batch) const {
    RowBatch rows = BatchState::handle(RowLayout(schema), time_column);
    return point(rows, batch);
  }
  bool read(Source& source, Batch& batch) const {
    RowBatch rows = handle_of(batch);
    return source.read(rows);
  }

  Lines all_lines(Source& source, std::size_t batch_rows = 100) {
    open(source);
    Lines lines;
    Batch batch(batch_rows);
    for (bool has_more = true; has_more; batch.clear()) {
      has_more = read(source, batch);
      REQUIRE(batch.entries().size() <= batch_rows);
      for (std::string& line : lines_of(batch)) lines.push_back(std::move(line));
    }
    return lines;
  }

 private:
  template <class Factory>
  Factory::result_type make(const Factory& factory, const Keys& keys) {
    Settings settings;
    for (const Setting& key : keys) settings.set(key);
    const ConnectorRequest request{settings,    folder.path(), "T", RowLayout(schema),
                                   time_column, *files,        log, file_connectors()};
    auto connector = factory(ConnectorSetup(request));
    request.allow_only({"file"});
    return connector;
  }
};

}  // namespace weir::testing
