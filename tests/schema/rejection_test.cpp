#include "schema/rejection.hpp"

#include "support/messages.hpp"
#include "support/row_text.hpp"

namespace weir::testing {
namespace {

TEST_CASE("a REJECT stream has the columns with no constraints, and then the error's") {
  const Schema schema = reject_schema({{"a", Type::Long, true, 5}});
  CHECK(field_names(schema) == Lines{"a", "errorCode", "errorMessage", "errorSource", "errorRaw"});
  CHECK_FALSE(schema[0].not_null);
  CHECK(is_null(schema[0].default_value));
}

TEST_CASE("a stream's own errorCode column is renamed in its REJECT stream") {
  CHECK(field_names(reject_schema({{"errorCode", Type::Long}, {"errorCode_", Type::Long}})) ==
        Lines{"errorCode__", "errorCode_", "errorCode", "errorMessage", "errorSource", "errorRaw"});
}

TEST_CASE("one fault keeps its code, and several have a code of their own") {
  ColumnFaults faults;
  faults.add_null(RowLayout(Schema{{"a", Type::Long}})[0]);
  CHECK(rejection_text(faults.rejection()) == " !4 column 'a' must not be NULL");
  faults.add(RejectCode::Unreadable, "b is odd");
  CHECK(rejection_text(faults.rejection()) == " !16 column 'a' must not be NULL; b is odd");
  faults.clear();
  CHECK(faults.empty());
  faults.add(RejectCode::Unreadable, "b is odd");
  CHECK(rejection_text(faults.rejection()) == " !2 b is odd");
}

}  // namespace
}  // namespace weir::testing
