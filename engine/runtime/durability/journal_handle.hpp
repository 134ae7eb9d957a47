#pragma once

#include <string>
#include <string_view>

#include "journal/folder.hpp"
#include "runtime/config/topology.hpp"

namespace weir {

/// A project's journal, with all that is needed to run it again. Any thread may use it.
struct JournalHandle {
  journal::Folder folder;
  std::string project;
  Registry registry;
  StoreDrivers stores;
  Log& log;

  /// Takes an encoded journal::Code. Throws a diagnostic.
  CompiledProject compile(std::string_view recorded) const;
};

}  // namespace weir
