#include "functions/call.hpp"

#include <weir/error.hpp>

#include "functions/lists.hpp"

namespace weir {

Call::Call(const std::vector<Type>& argument_types, const Type& result_type,
           std::optional<std::size_t> options)
    : arguments_(argument_types.begin(), argument_types.end()),
      result_(result_type),
      options_(options),
      prepared_(arguments_.size()) {}

const void* Call::prepared(std::size_t argument, Prepare prepare) {
  Prepared& known = prepared_[argument];
  const std::string_view text = arguments_[argument].load<Text>().view();
  const std::string_view options = options_ ? arguments_[*options_].load<Text>().view() : "";
  if (!known.meaning || known.text != text || known.options != options)
    known = {std::string(text), std::string(options), prepare(text, options)};
  return known.meaning.get();
}

// Any other text is a constant, or a part of an argument.
void Call::give_text(std::string_view text) {
  if (text.data() == context_->scratch.data()) {
    check_text_size(text.size());
    text = context_->arena.copy(text);
  }
  result_.place.store(result_.row.data(), Text::of(text));
}

std::byte* Call::add_element() {
  const std::size_t used = elements_.size();
  if (used > kLargestList) throw Error(std::string(kListTooLarge));
  elements_.resize(used + element_layout().size());
  return elements_.data() + used;
}

void Call::give_list() {
  const RowLayout& layout = element_layout();
  if (!helpers::make_list(context_, &layout, elements_.data(), elements_.size() / layout.size()))
    throw Error(std::string(kListTooLarge));
  result_.place.store(result_.row.data(), context_->text_result);
}

void check_text_size(std::size_t size) {
  if (size > kLongestText) throw Error("the text is larger than 256 MiB, which is the limit");
}

}  // namespace weir
