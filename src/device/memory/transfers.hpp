#pragma once

#include <vector>

#include "device/memory/memory.hpp"
#include "device/work.hpp"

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
/// Whether nothing has written some byte in the rows of a source in device memory.
bool has_unset_bytes(Backend& backend, const Pitched& from, Extent extent);
/// The rows of a source in device memory, packed, with a GPU's poison for bytes that nothing wrote.
std::string contents_of(Backend& backend, const Pitched& from, Extent extent);
// These add the rows that the transfer touches outside pageable memory.
void add_ranges(const Copy& copy, const Transfer& transfer, std::vector<TouchedRange>& ranges);
void add_ranges(const Fill& fill, const Transfer& transfer, std::vector<TouchedRange>& ranges);

}  // namespace warpfuzz::runtime
