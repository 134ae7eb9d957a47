// All of Weir's API.
#pragma once

#include "weir/connector.hpp"
#include "weir/decimal.hpp"
#include "weir/error.hpp"
#include "weir/fields.hpp"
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
