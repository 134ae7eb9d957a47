// All of Weir's API.
#pragma once

// This comes first, so that a compiler's message about a struct has a short chain of includes.
#include "weir/fields.hpp"
// The rest of the API.
#include "weir/connector.hpp"
#include "weir/decimal.hpp"
#include "weir/error.hpp"
#include "weir/module.hpp"
#include "weir/options.hpp"
#include "weir/project.hpp"
#include "weir/registry.hpp"
#include "weir/row.hpp"
#include "weir/row_batch.hpp"
#include "weir/runtime.hpp"
#include "weir/schema.hpp"
#include "weir/subscription.hpp"
#include "weir/table.hpp"
#include "weir/time.hpp"
#include "weir/version.hpp"
