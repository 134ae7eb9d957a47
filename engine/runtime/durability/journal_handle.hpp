// A handle to a project's journal, with everything that is needed to replay it.
#pragma once

#include <string>
#include <string_view>

#include "journal/folder.hpp"
#include "runtime/config/topology.hpp"

namespace weir {

/// Any thread may use a handle.
struct JournalHandle {
  journal::Folder folder;
  std::string project;
  Registry registry;
  StoreDrivers stores;
  Log& log;

  /// Compiles an encoded journal::ProjectCode. Throws a diagnostic.
  CompiledProject compile(std::string_view recorded) const;
};

}  // namespace weir
