#pragma once

#include <vector>

#include "runtime/memory/memory.hpp"
#include "runtime/work.hpp"

namespace warpfuzz::runtime {

/// A copy or memset whose pointers have been checked. A memset has no source.
struct Transfer {
  Location to;
  Location from;
};

/// These reject the call if a range is outside its allocation or on the wrong side.
Transfer locate(Memory& memory, const Copy& copy, const Call& call);
Transfer locate(Memory& memory, const Fill& fill, const Call& call);

// These cost time for each row and none for the gaps between rows.
void perform(Backend& backend, const Copy& copy, const Transfer& transfer);
void perform(Backend& backend, const Fill& fill, const Transfer& transfer);
/// The rows of a source in device memory, packed, with a GPU's poison for bytes that nothing wrote.
std::string contents_of(Backend& backend, const Pitched& from, Extent extent);
void add_rows(const Pitched& pitched, Extent extent, AccessKind kind, std::vector<TouchedRange>& ranges);

}  // namespace warpfuzz::runtime
