// Turns the structs that a native module emits or saves into rows.
#pragma once

#include "schema/row_copy.hpp"
#include "schema/struct_match.hpp"
#include "weir/module.hpp"

namespace weir {

/// Its `take` gets a row that borrows the struct's strings, and whose lists are in `arena`.
class StructWriter : public detail::OutputWriter {
 public:
  const RowLayout& layout() const { return layout_; }

 protected:
  StructWriter(const Schema& schema, detail::StructShape shape, std::string_view owner)
      : layout_(schema), bytes_(layout_.size()) {
    const detail::StructMatch match = match_struct(shape, layout_, owner, detail::StructUse::Push);
    row_ = bytes_.data();
    match.write_blank_row(layout_, row_);
    arena_ = match.lists ? match.lists : std::make_shared<Arena>();
  }

  Arena& arena() const { return *arena_; }

 private:
  RowLayout layout_;
  std::vector<std::byte> bytes_;
  std::shared_ptr<Arena> arena_;
};

}  // namespace weir
