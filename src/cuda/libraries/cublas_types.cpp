// The combinations of types that cuBLAS multiplies.
#include <fmt/core.h>

#include "cuda/libraries/cublas.hpp"

namespace warpfuzz::libraries {
namespace {

/// These have the numbers of `cublasComputeType_t`. They differ only in how inexact the library may be.
enum class ComputeType : int {
  F16 = 64,
  F16Pedantic = 65,
  F32 = 68,
  F32Pedantic = 69,
  F64 = 70,
  F64Pedantic = 71,
  I32 = 72,
  I32Pedantic = 73,
  F32FastF16 = 74,
  F32FastBf16 = 75,
  F32FastTf32 = 77,
  F32Emulated = 78,
  F64Emulated = 79,
};

std::optional<DataType> scale_type_of(const Context& context, ComputeType compute, DataType in,
                                      DataType out) {
  using enum DataType;
  const auto if_supported = [](bool is_supported, DataType type) {
    return is_supported ? std::optional(type) : std::nullopt;
  };
  switch (compute) {
    case ComputeType::F16:
    case ComputeType::F16Pedantic: return if_supported(in == F16 && out == F16, F16);
    case ComputeType::I32:
    case ComputeType::I32Pedantic: return if_supported(in == I8 && out == I32, I32);
    case ComputeType::F64:
    case ComputeType::F64Pedantic:
    case ComputeType::F64Emulated: return if_supported(in == out && (in == F64 || in == C64), in);
    case ComputeType::F32:
    case ComputeType::F32Pedantic:
    case ComputeType::F32FastF16:
    case ComputeType::F32FastBf16:
    case ComputeType::F32FastTf32:
    case ComputeType::F32Emulated:
      if (in == F16 || in == BF16) return if_supported(out == in || out == F32, F32);
      return if_supported(in == C32 ? out == C32 : (in == F32 || in == I8) && out == F32, out);
  }
  refuse_argument(context, fmt::format("the cublasComputeType_t {}", static_cast<int>(compute)));
}

}  // namespace

DataType scale_type_for(const Context& context, int compute, DataType a, DataType b, DataType c) {
  for (const DataType type : {a, b, c}) demand_known(context, type);
  const std::optional<DataType> scale = scale_type_of(context, static_cast<ComputeType>(compute), a, c);
  demand(a == b && scale, Problem::NotSupported);
  return *scale;
}

}  // namespace warpfuzz::libraries
