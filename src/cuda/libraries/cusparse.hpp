#pragma once

#include "cuda/libraries/arithmetic/sparse.hpp"
#include "cuda/libraries/library_call.hpp"

namespace warpfuzz::libraries {

inline constexpr Statuses kSparseStatuses = {1, 3, 10, 6};

// These are what cuSPARSE's handles and descriptors stand for, besides `SparseMatrix`.
struct SparseHandle : Queue {};
struct DenseVector : Matrix {};
struct DenseMatrix : Matrix {};

/// Runs a function that does no work on the device.
inline int sparse_setting(std::string_view api, device::Body body) {
  return library_call(kSparseStatuses, api, AfterFault::Works, body);
}

}  // namespace warpfuzz::libraries
