// Tiled tensor maps, for the copy engine of Hopper.
#include <algorithm>

#include "cuda/driver_api/driver_call.hpp"

namespace warpfuzz::driver_api {
namespace {

/// Rejects the call, with a finding, unless `problem` is empty.
void require_sound(Context& context, const std::string& problem) {
  if (problem.empty()) return;
  context.platform.reporter().reject(context.call(),
                                     {.kind = FindingKind::InvalidLaunch,
                                      .message = "a bad tensor map: " + problem,
                                      .label = std::string(context.api)},
                                     Error::InvalidValue);
}

void require_maps(Context& context, const CUtensorMap* encoded) {
  require(context.platform.model().major >= 9, Error::NotSupported);
  require(encoded != nullptr);
}

/// PTX lists `F32Flushed` before `F64`.
uint32_t type_in_ptx(uint32_t type) {
  if (type == CU_TENSOR_MAP_DATA_TYPE_FLOAT32_FTZ) return TensorMap::F32Flushed;
  return type + (type == CU_TENSOR_MAP_DATA_TYPE_FLOAT64 || type == CU_TENSOR_MAP_DATA_TYPE_BFLOAT16 ? 1 : 0);
}

}  // namespace

WARPFUZZ_DRIVER(cuTensorMapEncodeTiled, CUtensorMap* encoded, uint32_t type, uint32_t rank, void* address,
                const uint64_t* sizes, const uint64_t* strides, const uint32_t* box, const uint32_t* steps,
                uint32_t interleave, uint32_t swizzle, uint32_t promotion, uint32_t fill) {
  if (interleave != CU_TENSOR_MAP_INTERLEAVE_NONE)
    return refuse_call("cuTensorMapEncodeTiled with an interleaved layout");
  return by_core(__func__, Needs::Context, [&](Context& context) {
    require_maps(context, encoded);
    require(sizes != nullptr && box != nullptr && steps != nullptr && (strides != nullptr || rank < 2));
    require(promotion <= CU_TENSOR_MAP_L2_PROMOTION_L2_256B);
    TensorMap map{.address = address_of(address),
                  .last_dimension = rank - 1,
                  .type = type_in_ptx(type),
                  .swizzle = swizzle,
                  .fills_with_nan = fill};
    for (uint32_t axis = 0; axis < rank && rank <= TensorMap::kMostDimensions; ++axis) {
      require_sound(context, sizes[axis] - 1 > UINT32_MAX ? "each of its sizes must be 1 to 2^32" : "");
      map.sizes[axis] = static_cast<uint32_t>(sizes[axis]);
      map.box[axis] = box[axis];
      map.steps[axis] = steps[axis];
      if (axis != 0) map.strides[axis - 1] = strides[axis - 1];
    }
    require_sound(context, map.problem());
    context.platform.backend().encode_tensor_map(map, encoded);
  });
}

WARPFUZZ_DRIVER(cuTensorMapReplaceAddress, CUtensorMap* encoded, void* address) {
  return by_core(__func__, Needs::Context, [&](Context& context) {
    require_maps(context, encoded);
    require_sound(context, address_of(address) % 16 != 0 ? "its address is not a multiple of 16" : "");
    context.platform.backend().move_tensor_map(encoded, address_of(address));
  });
}

}  // namespace warpfuzz::driver_api
