// A pass-through project, from which the tests of Runtime build chains of projects.
#pragma once

#include "api/ticks.hpp"

namespace weir::testing {

/// A project whose output `Passed` has those rows of its input `Ticks` that meet `condition`. `more` is extra
/// SQL. If `publisher` is given, `Ticks` is bound to that project's `Passed`.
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
