// Work on packed lists that kernels call. A list that is made is left in `text_result`, and lives in the
// arena.
#pragma once

#include "functions/kernel_context.hpp"
#include "schema/row_layout.hpp"

namespace weir::helpers {

/// From rows that lie one after the other. False if the list is too large.
bool make_list(KernelContext* context, const RowLayout* layout, const std::byte* rows,
               std::size_t count) noexcept;

/// Both ends are included, count from 1, and count from the end if they are negative.
void slice_list(KernelContext* context, const RowLayout* layout, const char* list, std::int64_t first,
                std::int64_t last) noexcept;

/// A copy with one zero and one NaN, which has the bytes of every list that is equal to it.
void canonical_list(KernelContext* context, const RowLayout* layout, const char* list,
                    std::size_t size) noexcept;

}  // namespace weir::helpers
