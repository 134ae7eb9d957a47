// The helpers that kernels call for packed lists. A new list is allocated in the context's arena, and stored
// in `text_result`.
#pragma once

#include "functions/kernel_context.hpp"
#include "schema/row_layout.hpp"

namespace weir::helpers {

/// Packs `count` contiguous rows into a list. Returns false if the list is too large.
bool make_list(KernelContext* context, const RowLayout* layout, const std::byte* rows,
               std::size_t count) noexcept;

/// `first` and `last` are inclusive and count from 1, or from the end if they are negative.
void slice_list(KernelContext* context, const RowLayout* layout, const char* list, std::int64_t first,
                std::int64_t last) noexcept;

/// Copies the list with -0 turned into 0 and all NaNs into one NaN, so that equal lists have equal bytes.
void canonical_list(KernelContext* context, const RowLayout* layout, const char* list,
                    std::size_t size) noexcept;

}  // namespace weir::helpers
