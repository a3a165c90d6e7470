#pragma once

#include <vector>

#include "device/memory/memory.hpp"
#include "device/work.hpp"

namespace warpfuzz::device {

/// The form of the call that asks for a copy or memset.
enum class CallForm : uint8_t { Asynchronous, Synchronous };

/// What the host has waited for when such a call returns.
enum class HostWait : uint8_t { Nothing, Predecessors, Completion };

/// It follows "API synchronization behavior" in the runtime API's manual, and takes each "may" for "does
/// not". `syncs_memops` stands for `cudaDeviceSyncMemops`.
HostWait host_wait_for(Memory& memory, const Action& action, CallForm form, bool syncs_memops);

/// Whether the action is an empty node, or a copy or memset of no bytes.
bool does_nothing(const Action& action);
/// The `memory_of` bits of the devices whose own memory a copy or memset uses.
AccessMask owners_of(Memory& memory, const Action& action);

// These reject the call if a range is outside its allocation or on the wrong side.
CopyRequest locate(Memory& memory, const Copy& copy, const Call& call, bool may_be_freed = false);
FillRequest locate(Memory& memory, const Fill& fill, const Call& call, bool may_be_freed = false);
/// Does so for a copy or memset that must wait. A graph ahead of it may yet allocate memory that is free now.
void check_bounds(Memory& memory, const Work& work);

/// Whether a copy writes any byte that it reads.
bool overlaps_itself(const CopyRequest& copy);

/// If the source is pageable, moves it into the result, which must outlive the copy. The host may change such
/// a source as soon as its call returns.
std::vector<std::byte> stage_source(Memory& memory, Copy& copy);

/// Whether nothing has written some byte in the rows of a source in device memory.
bool has_unset_bytes(Backend& backend, const Pitched& from, Extent extent);
/// The rows of a source in device memory, packed, with a GPU's poison for bytes that nothing wrote.
std::string contents_of(Backend& backend, const Pitched& from, Extent extent);
// These add the rows that a transfer touches outside pageable memory.
void add_ranges(const CopyRequest& copy, std::vector<TouchedRange>& ranges);
void add_ranges(const FillRequest& fill, std::vector<TouchedRange>& ranges);

}  // namespace warpfuzz::device
