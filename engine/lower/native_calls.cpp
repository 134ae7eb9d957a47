#include "lower/native_calls.hpp"

#include <fmt/core.h>

#include "base/exceptions.hpp"
#include "schema/row_copy.hpp"
#include "schema/struct_match.hpp"
#include "weir/detail/extensions.hpp"

namespace weir::lower {
namespace {

/// One call of a user-defined function. The kernel passes the arguments in one row, and reads the result from
/// another.
struct NativeCallSite {
  std::shared_ptr<const detail::NativeFunction> function;
  std::unique_ptr<detail::FunctionCall> call;
  RowLayout argument_layout;
  RowLayout result_layout;
  std::vector<std::byte> arguments = std::vector<std::byte>(argument_layout.size());
  std::vector<std::byte> result = std::vector<std::byte>(result_layout.size());
  std::shared_ptr<Arena> lists = {};
  std::string failure = {};
};

std::int64_t run_call(KernelContext* context, NativeCallSite* site) noexcept {
  try {
    if (site->lists) site->lists->reset();
    if (site->call->run(site->arguments.data(), site->result.data())) {
      keep_strings(site->result_layout, site->result.data(), context->arena);
      return 1;
    }
    site->failure = "an argument has a NULL inside it, where its type has no std::optional";
  } catch (...) {
    site->failure = message_of(std::current_exception());
  }
  site->failure = fmt::format("{}: {}", site->function->name, site->failure);
  return 0;
}

NativeCallSite site_of(const plan::Expression& call) {
  NativeCallSite site{call.native, call.native->new_call(), RowLayout(schema_of(call.native->parameters)),
                      RowLayout({{"", call.type}})};
  const std::vector<detail::StructShape> shapes = site.call->shapes();
  for (std::size_t i = 0; i + 1 < shapes.size(); ++i) match_value(shapes[i], site.argument_layout[i], "");
  site.lists = match_value(shapes.back(), site.result_layout[0], "").lists;
  return site;
}

}  // namespace

Scalar emit_native_call(Emitter& code, const plan::Expression& call, const std::vector<Scalar>& arguments) {
  NativeCallSite& site = code.keep(site_of(call));
  Scalar result = code.variable(call.type);
  const ir::Label done = code.label();
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    if (!call.native->parameters[i].is_optional) code.branch_if_null(arguments[i].null, done);
  }
  RowWriter writer(code, site.argument_layout, code.fixed(site.arguments.data()));
  for (const Scalar& argument : arguments) writer.write(argument);
  code.branch_unless(code.call<run_call>(kContext, code.constant(ir::to_word(&site))),
                     code.dynamic_failure(site.failure));
  code.assign_with_null(result, code.load_column(code.fixed(site.result.data()), site.result_layout[0],
                                                 Nullability::MaybeNull));
  code.bind(done);
  return result;
}

}  // namespace weir::lower
