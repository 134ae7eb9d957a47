#include "lower/lists.hpp"

#include "functions/helpers/lists.hpp"
#include "schema/packed_list.hpp"

namespace weir::lower {
namespace {

Scalar list_result(Emitter& code, const Type& type) {
  return code.load_value(type, Emitter::in_context(offsetof(KernelContext, text_result)));
}

// A packed list stores its strings' pointers as offsets from the list's start.
void make_pointers_absolute(Emitter& code, Scalar& value, ir::Int list) {
  if (value.type.is_bytes()) value.word = code.binary(Op::Add, value.word, list);
  for (Scalar& member : value.members) make_pointers_absolute(code, member, list);
}

Scalar load_element(Emitter& code, const RowLayout& layout, ir::Int row, ir::Int list) {
  Scalar element = code.load_column({row}, layout[0], Nullability::MaybeNull);
  make_pointers_absolute(code, element, list);
  return element;
}

/// The IR has no loops, so a helper runs a kernel for each element. The kernel's three rows are the element,
/// the list that holds it, and the converted element.
struct ListConversion {
  RowLayout from;
  RowLayout to;
  Kernel kernel = {};
};

bool convert_list(KernelContext* context, const ListConversion* conversion, const char* list) noexcept {
  const ListElements elements(conversion->from, list);
  const std::size_t row_size = conversion->to.size();
  if (elements.size() * row_size > kMaxListBytes) return false;
  std::byte* const results = context->arena.allocate(elements.size() * row_size);
  for (std::size_t i = 0; i < elements.size(); ++i) {
    const std::array<const std::byte*, 3> rows{elements[i].bytes, reinterpret_cast<const std::byte*>(list),
                                               results + i * row_size};
    if (conversion->kernel.run(*context, rows.data()) != Status::Done) return false;
  }
  return helpers::make_list(context, &conversion->to, results, elements.size());
}

}  // namespace

ir::Int element_layout(Emitter& code, const Type& list) {
  return code.constant(ir::to_word(&code.keep(RowLayout(list.members()))));
}

Scalar emit_list(Emitter& code, const Type& list, std::size_t length,
                 const std::function<Scalar(std::size_t)>& element) {
  const RowLayout& layout = code.keep(RowLayout(list.members()));
  const std::byte* rows = code.keep(std::vector<std::byte>(length * layout.size())).data();
  for (std::size_t i = 0; i < length; ++i) {
    const Scalar value = element(i);
    RowWriter(code, layout, code.fixed(rows + i * layout.size())).write(value);
  }
  const auto word = [&](auto value) { return code.constant(ir::to_word(value)); };
  code.branch_unless(code.call<helpers::make_list>(kContext, word(&layout), word(rows), word(length)),
                     code.failure(std::string(kListTooLarge)));
  return list_result(code, list);
}

Scalar emit_length(Emitter& code, const Scalar& list) {
  return code.unless_null(list.null, Type::Long, [&] { return Scalar{Type::Long, code.load({list.word})}; });
}

Scalar emit_element(Emitter& code, const Scalar& list, const Scalar& index) {
  const RowLayout layout(list.type.members());
  Scalar result = code.variable(list.type.element());
  const ir::Label done = code.label();
  code.branch_if_null(code.null_if_either(list.null, index.null), done);
  const ir::Int length = code.load({list.word});
  const ir::Int from_end = code.binary(Op::Add, length, index.word);
  const ir::Int from_start = code.binary(Op::Subtract, index.word, 1);
  const ir::Int position = code.select(index.word, Condition::Less, code.constant(0), from_end, from_start);
  code.branch_unless(position, Condition::Below, length, done);
  const ir::Int offset = code.binary(Op::Multiply, position, static_cast<std::int64_t>(layout.size()));
  const ir::Int row = code.pointer_to(Address{code.binary(Op::Add, list.word, offset)} + kListHeaderSize);
  code.assign_with_null(result, load_element(code, layout, row, list.word));
  code.bind(done);
  return result;
}

Scalar emit_slice(Emitter& code, const Scalar& list, const Scalar& first, const Scalar& last) {
  return code.unless_null(code.null_if_either(list.null, code.null_if_either(first.null, last.null)),
                          list.type, [&] {
                            code.call<helpers::slice_list>(kContext, element_layout(code, list.type),
                                                           list.word, first.word, last.word);
                            return list_result(code, list.type);
                          });
}

Scalar emit_converted_list(Emitter& code, const Scalar& list, const Type& to,
                           const ElementConversion& convert, ir::Label fails) {
  ListConversion& conversion =
      code.keep(ListConversion{RowLayout(list.type.members()), RowLayout(to.members())});
  Emitter& each = code.nested_kernel(conversion.kernel);
  const ir::Int row = each.row(0);
  const Scalar converted = convert(each, load_element(each, conversion.from, row, each.row(1)), each.skip());
  RowWriter(each, conversion.to, {each.row(2)}).write(converted);
  code.branch_unless(code.call<convert_list>(kContext, code.constant(ir::to_word(&conversion)), list.word),
                     fails);
  return list_result(code, to);
}

Scalar emit_canonical_list(Emitter& code, const Scalar& list) {
  if (!list.type.contains(Type::Double)) return list;
  code.call<helpers::canonical_list>(kContext, element_layout(code, list.type), list.word, list.size);
  return list_result(code, list.type);
}

}  // namespace weir::lower
