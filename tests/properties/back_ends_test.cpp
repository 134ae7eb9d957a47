#include <fmt/core.h>

#include "properties/random_expressions.hpp"
#include "support/messages.hpp"
#include "support/value_lines.hpp"

namespace weir::testing {
namespace {

std::string random_module(Random& random, const Schema& schema) {
  std::string sql = fmt::format("CREATE INPUT STREAM T {};\n", declaration_of(schema));
  for (int stream = 0; stream < 6; ++stream) {
    Lines items;
    for (std::int64_t i = random.below(3); i >= 0; --i)
      items.push_back(fmt::format("{} AS c{}", random_expression(random, random.one_of(schema).type, 3), i));
    const std::string filter = random.one_in(3) ? " WHERE " + random_expression(random, Type::Bool, 3) : "";
    sql += fmt::format("CREATE OUTPUT STREAM O{} AS SELECT {} FROM T{};\n", stream, joined(items), filter);
  }
  return sql;
}

TEST_CASE("JIT-compiled kernels and the interpreter agree on random expressions") {
  const Schema schema = columns_of_every_type();
  std::map<bool, int> rows_by_failure;
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    Random random(seed);
    const std::string sql = random_module(random, schema);
    INFO("seed ", seed, "\n", sql);
    const auto plan = compile(sql);
    Driver native(plan, Mode::Native);
    Driver interpreted(plan, Mode::Interpreted);
    for (int i = 0; i < 25; ++i) {
      const std::vector<Value> row = random_row(random, schema);
      const Lines expected = lines_of(interpreted.push("T", row));
      REQUIRE_MESSAGE(lines_of(native.push("T", row)) == expected, line_of(row, schema));
      for (const std::string& line : expected) ++rows_by_failure[line.starts_with("ERRORS")];
    }
  }
  CHECK(rows_by_failure[true] > 1000);
  CHECK(rows_by_failure[false] > 10'000);
}

TEST_CASE("the native back end is used where there is one") {
  const auto is_native = [](ir::BackendKind kind) {
    MemoryLog log;
    const KernelContext context;
    return lower::Emitter().finish(*ir::make_backend(kind, &context, log)).is_native();
  };
  CHECK_FALSE(is_native(ir::BackendKind::Interpreted));
#ifdef __x86_64__
  CHECK(is_native(ir::BackendKind::Native));
#endif
}

}  // namespace
}  // namespace weir::testing
