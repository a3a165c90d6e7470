#include "cuda/runtime_api/api.hpp"
#include "cuda/runtime_api/arrays.hpp"

namespace warpfuzz::runtime_api {
namespace {

static_assert(static_cast<int>(CopyKind::Default) == cudaMemcpyDefault);

void require_kind(cudaMemcpyKind kind) {
  require(static_cast<unsigned>(kind) <= cudaMemcpyDefault, cudaErrorInvalidMemcpyDirection);
}

Copy make_copy_2d(void* to, size_t to_pitch, const void* from, size_t from_pitch, Extent extent,
                  cudaMemcpyKind kind) {
  require_kind(kind);
  const bool rows_fit = extent.empty() || (extent.width <= to_pitch && extent.width <= from_pitch);
  require(rows_fit, extent.height == 1 ? cudaErrorInvalidValue : cudaErrorInvalidPitchValue);
  return {{{address_of(to), to_pitch}, {address_of(from), from_pitch}, extent}, static_cast<CopyKind>(kind)};
}

Copy make_peer_copy(Context& context, void* to, int to_device, const void* from, int from_device,
                    size_t size) {
  context.require_device(to_device);
  context.require_device(from_device);
  return make_copy(to, from, size, cudaMemcpyDeviceToDevice);
}

Copy make_peer_copy(Context& context, const cudaMemcpy3DPeerParms& peers) {
  context.require_device(peers.dstDevice);
  context.require_device(peers.srcDevice);
  return make_copy(context, {peers.srcArray, peers.srcPos, peers.srcPtr, peers.dstArray, peers.dstPos,
                             peers.dstPtr, peers.extent, cudaMemcpyDeviceToDevice});
}

Fill make_fill(Pitched to, int value, Extent extent) {
  require(extent.width <= to.row_pitch || (extent.height <= 1 && extent.depth <= 1));
  return {to, extent, static_cast<uint8_t>(value)};
}

void* address_in_symbol(Context& context, const void* symbol, size_t offset) {
  return pointer_to(context.modules.variable(symbol, context.device()).base + offset);
}

/// `make` gives the copy or memset.
template <class Make>
cudaError_t transfer(std::string_view api, std::optional<cudaStream_t> stream, Make make) {
  return device_call(api, [&](Context& context) { submit_transfer(context, stream, make(context)); });
}

constexpr std::nullopt_t kSynchronous = std::nullopt;

}  // namespace

void submit_transfer(Context& context, std::optional<cudaStream_t> stream, Action action) {
  if (stream) return submit(context, *stream, std::move(action));
  const unsigned flags = context.flags_of(context.driver_contexts.current());
  const bool syncs_memops =
      calling_thread().completes_transfers || (flags & DeviceSettings::kSyncMemops) != 0;
  context.streams.submit_synchronous(context.stream(nullptr), {std::move(action), context.call()},
                                     syncs_memops);
}

Pitched pitched_at(cudaPitchedPtr pointer, cudaPos position) {
  const uint64_t slice_pitch = pointer.pitch * pointer.ysize;
  return {address_of(pointer.ptr) + position.z * slice_pitch + position.y * pointer.pitch + position.x,
          pointer.pitch, slice_pitch};
}

cudaError_t fill_elements(const cudaMemsetParams& fill, std::optional<cudaStream_t> stream) {
  return transfer("cudaMemset", stream, [&](Context&) {
    require(address_of(fill.dst) % fill.elementSize == 0 && fill.width <= SIZE_MAX / fill.elementSize);
    const uint64_t width = fill.width * fill.elementSize;
    require(fill.height <= 1 || (fill.pitch % fill.elementSize == 0 && width <= fill.pitch));
    return Fill{{address_of(fill.dst), fill.height > 1 ? fill.pitch : width},
                {width, fill.height},
                fill.value,
                fill.elementSize};
  });
}

Copy make_copy(void* to, const void* from, size_t size, cudaMemcpyKind kind) {
  return make_copy_2d(to, size, from, size, {size}, kind);
}

Copy make_copy(Context& context, const cudaMemcpy3DParms& parameters) {
  if (parameters.srcArray != nullptr || parameters.dstArray != nullptr)
    return make_array_copy(context, parameters);
  require_kind(parameters.kind);
  const Extent extent = {parameters.extent.width, parameters.extent.height, parameters.extent.depth};
  for (const cudaPitchedPtr& side : {parameters.dstPtr, parameters.srcPtr}) {
    require(extent.width <= side.pitch || (extent.height <= 1 && extent.depth <= 1),
            cudaErrorInvalidPitchValue);
    require(extent.height <= side.ysize || extent.depth <= 1, cudaErrorInvalidPitchValue);
  }
  return {{pitched_at(parameters.dstPtr, parameters.dstPos), pitched_at(parameters.srcPtr, parameters.srcPos),
           extent},
          static_cast<CopyKind>(parameters.kind)};
}

Copy copy_to_symbol(Context& context, const void* symbol, const void* from, size_t size, size_t offset,
                    cudaMemcpyKind kind) {
  require(kind != cudaMemcpyHostToHost && kind != cudaMemcpyDeviceToHost, cudaErrorInvalidMemcpyDirection);
  return make_copy(address_in_symbol(context, symbol, offset), from, size, kind);
}

Copy copy_from_symbol(Context& context, void* to, const void* symbol, size_t size, size_t offset,
                      cudaMemcpyKind kind) {
  require(kind != cudaMemcpyHostToHost && kind != cudaMemcpyHostToDevice, cudaErrorInvalidMemcpyDirection);
  return make_copy(to, address_in_symbol(context, symbol, offset), size, kind);
}

extern "C" {

cudaError_t cudaMemcpy(void* to, const void* from, size_t size, cudaMemcpyKind kind) {
  return transfer(__func__, kSynchronous, [&](Context&) { return make_copy(to, from, size, kind); });
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t size, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  return transfer(__func__, stream, [&](Context&) { return make_copy(to, from, size, kind); });
}

cudaError_t cudaMemcpy2D(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width,
                         size_t height, cudaMemcpyKind kind) {
  return transfer(__func__, kSynchronous, [&](Context&) {
    return make_copy_2d(to, to_pitch, from, from_pitch, {width, height}, kind);
  });
}

cudaError_t cudaMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width,
                              size_t height, cudaMemcpyKind kind, cudaStream_t stream) {
  return transfer(__func__, stream, [&](Context&) {
    return make_copy_2d(to, to_pitch, from, from_pitch, {width, height}, kind);
  });
}

cudaError_t cudaMemcpy3D(const cudaMemcpy3DParms* parameters) {
  return transfer(__func__, kSynchronous,
                  [&](Context& context) { return make_copy(context, required(parameters)); });
}

cudaError_t cudaMemcpy3DAsync(const cudaMemcpy3DParms* parameters, cudaStream_t stream) {
  return transfer(__func__, stream,
                  [&](Context& context) { return make_copy(context, required(parameters)); });
}

cudaError_t cudaMemcpyToSymbol(const void* symbol, const void* from, size_t size, size_t offset,
                               cudaMemcpyKind kind) {
  return transfer(__func__, kSynchronous, [&](Context& context) {
    return copy_to_symbol(context, symbol, from, size, offset, kind);
  });
}

cudaError_t cudaMemcpyToSymbolAsync(const void* symbol, const void* from, size_t size, size_t offset,
                                    cudaMemcpyKind kind, cudaStream_t stream) {
  return transfer(__func__, stream, [&](Context& context) {
    return copy_to_symbol(context, symbol, from, size, offset, kind);
  });
}

cudaError_t cudaMemcpyFromSymbol(void* to, const void* symbol, size_t size, size_t offset,
                                 cudaMemcpyKind kind) {
  return transfer(__func__, kSynchronous, [&](Context& context) {
    return copy_from_symbol(context, to, symbol, size, offset, kind);
  });
}

cudaError_t cudaMemcpyFromSymbolAsync(void* to, const void* symbol, size_t size, size_t offset,
                                      cudaMemcpyKind kind, cudaStream_t stream) {
  return transfer(__func__, stream, [&](Context& context) {
    return copy_from_symbol(context, to, symbol, size, offset, kind);
  });
}

cudaError_t cudaMemcpyPeer(void* to, int to_device, const void* from, int from_device, size_t size) {
  return transfer(__func__, kSynchronous, [&](Context& context) {
    return make_peer_copy(context, to, to_device, from, from_device, size);
  });
}

cudaError_t cudaMemcpyPeerAsync(void* to, int to_device, const void* from, int from_device, size_t size,
                                cudaStream_t stream) {
  return transfer(__func__, stream, [&](Context& context) {
    return make_peer_copy(context, to, to_device, from, from_device, size);
  });
}

cudaError_t cudaMemcpy3DPeer(const cudaMemcpy3DPeerParms* parameters) {
  return transfer(__func__, kSynchronous,
                  [&](Context& context) { return make_peer_copy(context, required(parameters)); });
}

cudaError_t cudaMemcpy3DPeerAsync(const cudaMemcpy3DPeerParms* parameters, cudaStream_t stream) {
  return transfer(__func__, stream,
                  [&](Context& context) { return make_peer_copy(context, required(parameters)); });
}

cudaError_t cudaMemset(void* to, int value, size_t size) {
  return transfer(__func__, kSynchronous,
                  [&](Context&) { return make_fill({address_of(to)}, value, {size}); });
}

cudaError_t cudaMemsetAsync(void* to, int value, size_t size, cudaStream_t stream) {
  return transfer(__func__, stream, [&](Context&) { return make_fill({address_of(to)}, value, {size}); });
}

cudaError_t cudaMemset2D(void* to, size_t pitch, int value, size_t width, size_t height) {
  return transfer(__func__, kSynchronous,
                  [&](Context&) { return make_fill({address_of(to), pitch}, value, {width, height}); });
}

cudaError_t cudaMemset2DAsync(void* to, size_t pitch, int value, size_t width, size_t height,
                              cudaStream_t stream) {
  return transfer(__func__, stream,
                  [&](Context&) { return make_fill({address_of(to), pitch}, value, {width, height}); });
}

cudaError_t cudaMemset3D(cudaPitchedPtr to, int value, cudaExtent extent) {
  return transfer(__func__, kSynchronous, [&](Context&) {
    return make_fill(pitched_at(to, {}), value, {extent.width, extent.height, extent.depth});
  });
}

cudaError_t cudaMemset3DAsync(cudaPitchedPtr to, int value, cudaExtent extent, cudaStream_t stream) {
  return transfer(__func__, stream, [&](Context&) {
    return make_fill(pitched_at(to, {}), value, {extent.width, extent.height, extent.depth});
  });
}

cudaError_t cudaGetSymbolAddress(void** pointer, const void* symbol) {
  return device_call(__func__,
                     [&](Context& context) { required(pointer) = address_in_symbol(context, symbol, 0); });
}

cudaError_t cudaGetSymbolSize(size_t* size, const void* symbol) {
  return device_call(__func__, [&](Context& context) {
    required(size) = context.modules.variable(symbol, context.device()).size;
  });
}

}  // extern "C"

}  // namespace warpfuzz::runtime_api
