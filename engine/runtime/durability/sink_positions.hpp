// The files beside a journal that store how far each of its project's sinks has got.
#pragma once

#include <functional>
#include <set>

#include "runtime/durability/input_journal.hpp"
#include "weir/connector.hpp"

namespace weir {

/// Finds where the sinks of one project resume, at a start.
class SinkPositions {
 public:
  struct Key {
    /// The stream's path.
    std::string stream;
    /// The config key that chose the sink, and Sink::id.
    std::string kind;
    std::string id;
  };

  struct Resumption {
    SinkPosition position;
    /// Stores a position durably, and lets the journal trim the rows before it. Any thread may call it.
    std::function<void(const SinkPosition&)> store;
  };

  /// `keys` are those of all the project's sinks that have an id.
  SinkPositions(InputJournal& journal, const std::vector<Key>& keys);

  /// Compares the sink with the journal, and changes nothing. `rows` is the stream's count, or nothing for a
  /// table. Throws if the journal has lost rows that the sink has, unless that is accepted.
  Resumption resume(const Key& key, Sink& sink, std::optional<std::uint64_t> rows);
  /// Marks the positions of the sinks that the config no longer has, so that no later sink takes them over.
  /// Call it once the new sinks' positions are stored.
  void retire_others() const;

 private:
  struct Record {
    std::uint64_t run = 0;
    std::uint64_t rows = 0;
    std::string offset = {};
    std::string stream = {};
    std::string kind = {};
    bool is_retired = false;
  };

  std::string path_of(std::uint64_t hash, std::string_view extension) const;
  std::string path_of(const Key& key) const;
  Record read(const std::string& path, std::string_view file_kind) const;
  static void write(Disk& disk, const std::string& path, const Record& record);
  std::optional<Record> own_record(const Key& key, const Sink& sink) const;

  InputJournal& journal_;
  Disk& disk_;
  /// The records of the sinks that have just left the config, by path, and those that a new sink has taken.
  std::map<std::string, Record> others_;
  std::set<std::string> taken_;
};

}  // namespace weir
