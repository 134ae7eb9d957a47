#pragma once

#include "api/ticks.hpp"

namespace weir::testing {

/// A project that passes on those of its Ticks that meet the condition, and may take them from another's.
inline ProjectSpec relay(const std::string& name, const std::string& more = "",
                         const std::string& publisher = "", const std::string& condition = "true") {
  ProjectSpec project{name,
                      "CREATE INPUT STREAM Ticks (time timestamp, n long) TIME time;"
                      "CREATE OUTPUT STREAM Passed AS SELECT * FROM Ticks WHERE " +
                          condition + ";" + more};
  if (!publisher.empty()) project.bindings["Ticks"] = "weir:/" + publisher + "/Passed";
  return project;
}

}  // namespace weir::testing
