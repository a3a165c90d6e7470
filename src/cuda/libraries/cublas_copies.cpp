// cublasSetVector and its kin, which are plain copies in two dimensions.
#include "cuda/libraries/cublas.hpp"

namespace warpfuzz::libraries {
namespace {

using device::CopyKind;

/// A failed copy is `CUBLAS_STATUS_MAPPING_ERROR`.
constexpr Statuses kCopyStatuses = {1, 7, 15, 11};

/// A call without a stream is one of the synchronous forms.
int copy_columns(std::string_view api, CopyKind kind, int64_t rows, int64_t columns, int64_t element_bytes,
                 const void* from, int64_t from_leading, void* to, int64_t to_leading,
                 std::optional<device::StreamHandle> stream) {
  return library_call(kCopyStatuses, api, AfterFault::Fails, [&](Context& context) {
    demand(rows >= 0 && element_bytes > 0 && from_leading > 0 && to_leading > 0);
    if (rows == 0 || columns == 0) return;
    demand(columns > 0 && from_leading >= rows && to_leading >= rows, Problem::ExecutionFailed);
    const auto bytes = [&](int64_t elements) {
      uint64_t product = 0;
      demand(!__builtin_mul_overflow(elements, element_bytes, &product));
      return product;
    };
    const device::Copy copy = {{{device::address_of(to), bytes(to_leading)},
                                {device::address_of(from), bytes(from_leading)},
                                {bytes(rows), static_cast<uint64_t>(columns)}},
                               kind};
    if (stream) return context.streams.submit(context.stream(*stream), {copy, context.call()});
    const bool syncs_memops =
        device::calling_thread().completes_transfers ||
        (context.settings[context.device()].flags & device::DeviceSettings::kSyncMemops) != 0;
    context.streams.submit_synchronous(context.stream(nullptr), {copy, context.call()}, syncs_memops);
  });
}

}  // namespace

#define WARPFUZZ_COPY_VECTOR(name, Size, kind)                                              \
  extern "C" int name(Size n, Size element, const void* x, Size incx, void* y, Size incy) { \
    return copy_columns(#name, kind, 1, n, element, x, incx, y, incy, std::nullopt);        \
  }
#define WARPFUZZ_COPY_VECTOR_ASYNC(name, Size, kind)                                      \
  extern "C" int name(Size n, Size element, const void* x, Size incx, void* y, Size incy, \
                      device::StreamHandle stream) {                                      \
    return copy_columns(#name, kind, 1, n, element, x, incx, y, incy, stream);            \
  }
#define WARPFUZZ_COPY_MATRIX(name, Size, kind)                                                    \
  extern "C" int name(Size m, Size n, Size element, const void* a, Size lda, void* b, Size ldb) { \
    return copy_columns(#name, kind, m, n, element, a, lda, b, ldb, std::nullopt);                \
  }
#define WARPFUZZ_COPY_MATRIX_ASYNC(name, Size, kind)                                            \
  extern "C" int name(Size m, Size n, Size element, const void* a, Size lda, void* b, Size ldb, \
                      device::StreamHandle stream) {                                            \
    return copy_columns(#name, kind, m, n, element, a, lda, b, ldb, stream);                    \
  }

WARPFUZZ_BOTH_WIDTHS(WARPFUZZ_COPY_VECTOR, cublasSetVector, CopyKind::HostToDevice)
WARPFUZZ_BOTH_WIDTHS(WARPFUZZ_COPY_VECTOR, cublasGetVector, CopyKind::DeviceToHost)
WARPFUZZ_BOTH_WIDTHS(WARPFUZZ_COPY_VECTOR_ASYNC, cublasSetVectorAsync, CopyKind::HostToDevice)
WARPFUZZ_BOTH_WIDTHS(WARPFUZZ_COPY_VECTOR_ASYNC, cublasGetVectorAsync, CopyKind::DeviceToHost)
WARPFUZZ_BOTH_WIDTHS(WARPFUZZ_COPY_MATRIX, cublasSetMatrix, CopyKind::HostToDevice)
WARPFUZZ_BOTH_WIDTHS(WARPFUZZ_COPY_MATRIX, cublasGetMatrix, CopyKind::DeviceToHost)
WARPFUZZ_BOTH_WIDTHS(WARPFUZZ_COPY_MATRIX_ASYNC, cublasSetMatrixAsync, CopyKind::HostToDevice)
WARPFUZZ_BOTH_WIDTHS(WARPFUZZ_COPY_MATRIX_ASYNC, cublasGetMatrixAsync, CopyKind::DeviceToHost)

}  // namespace warpfuzz::libraries
