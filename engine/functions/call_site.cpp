#include "functions/call_site.hpp"

#include <algorithm>

#include <weir/error.hpp>

#include "base/memory/budget.hpp"
#include "functions/helpers/lists.hpp"

namespace weir {

CallSite::CallSite(const std::vector<Type>& argument_types, const Type& result_type,
                   std::optional<std::size_t> options)
    : arguments_(argument_types.begin(), argument_types.end()), result_(result_type), options_(options) {}

const void* CallSite::find_or_prepare(std::size_t argument, Prepare prepare) {
  constexpr std::size_t kMaxCached = 16;
  const std::string_view text = arguments_[argument].load<Text>().view();
  const std::string_view options = options_ ? arguments_[*options_].load<Text>().view() : "";
  auto known = std::ranges::find_if(prepared_, [&](const Prepared& each) {
    return each.argument == argument && each.text == text && each.options == options;
  });
  if (known == prepared_.end()) {
    if (prepared_.size() == kMaxCached) prepared_.pop_back();
    known = prepared_.insert(prepared_.end(), {argument, std::string(text), std::string(options)});
    try {
      known->object = prepare(text, options);
    } catch (const Error&) {
      known->failure = std::current_exception();
    }
  }
  std::rotate(prepared_.begin(), known, known + 1);
  if (prepared_.front().failure) std::rethrow_exception(prepared_.front().failure);
  if (arguments_[argument].is_constant && (!options_ || arguments_[*options_].is_constant))
    arguments_[argument].prepared = prepared_.front().object;
  return prepared_.front().object.get();
}

// Only text in the scratch string is copied. Any other text is a constant or a part of an argument, and stays
// valid.
void CallSite::set_text_result(std::string_view text) {
  if (text.data() == context_->scratch.data()) {
    check_text_size(text.size());
    text = context_->arena.copy(text);
  }
  result_.place.store(result_.row.data(), Text::of(text));
}

std::byte* CallSite::add_element() {
  const std::size_t used = elements_.size();
  if (used > kMaxListBytes) throw Error(std::string(kListTooLarge));
  Budget::require(used);
  elements_.resize(used + element_layout().size());
  return elements_.data() + used;
}

void CallSite::finish_list() {
  const RowLayout& layout = element_layout();
  if (!helpers::make_list(context_, &layout, elements_.data(), elements_.size() / layout.size()))
    throw Error(std::string(kListTooLarge));
  result_.place.store(result_.row.data(), context_->text_result);
}

void check_text_size(std::size_t size) {
  if (size > kMaxTextBytes) throw Error("the text is larger than 256 MiB, which is the limit");
  Budget::require(size);
}

}  // namespace weir
