#include <fmt/core.h>

#include "cuda/libraries/cusparse.hpp"

namespace warpfuzz::libraries {
namespace {

/// Only routines that are refused look at its settings.
struct LegacyDescriptor {};

constexpr auto kSparseStatusTexts = std::to_array<std::pair<const char*, const char*>>({
    {"CUSPARSE_STATUS_SUCCESS", "success"},
    {"CUSPARSE_STATUS_NOT_INITIALIZED", "initialization error"},
    {"CUSPARSE_STATUS_ALLOC_FAILED", "out of memory"},
    {"CUSPARSE_STATUS_INVALID_VALUE", "invalid value"},
    {"CUSPARSE_STATUS_ARCH_MISMATCH", "architecture mismatch"},
    {"CUSPARSE_STATUS_MAPPING_ERROR", "texture memory mapping error"},
    {"CUSPARSE_STATUS_EXECUTION_FAILED", "kernel launch failure"},
    {"CUSPARSE_STATUS_INTERNAL_ERROR", "internal error"},
    {"CUSPARSE_STATUS_MATRIX_TYPE_NOT_SUPPORTED", "matrix type not supported"},
    {"CUSPARSE_STATUS_ZERO_PIVOT", "zero pivot"},
    {"CUSPARSE_STATUS_NOT_SUPPORTED", "operation not supported"},
    {"CUSPARSE_STATUS_INSUFFICIENT_RESOURCES", "insufficient resources"},
    {"unrecognized error code", "unrecognized error code"},
});

const auto& sparse_status_text(int status) {
  return kSparseStatusTexts.at(std::min(static_cast<size_t>(status), kSparseStatusTexts.size() - 1));
}

// These are a `cusparseIndexType_t` and a `cusparseOrder_t`.
constexpr int kIndex32 = 2;
constexpr int kIndex64 = 3;
constexpr int kColumnMajor = 1;
constexpr int kRowMajor = 2;

int create_sparse(const char* api, void** descriptor, SparseMatrix matrix, int outer_type, int inner_type) {
  return sparse_setting(api, [&](Context& context) {
    demand(matrix.rows >= 0 && matrix.columns >= 0 && matrix.entries >= 0);
    demand(matrix.entries <= static_cast<__int128_t>(matrix.rows) * matrix.columns);
    demand(matrix.index_base == 0 || matrix.index_base == 1);
    demand(outer_type == inner_type, Problem::NotSupported);
    if (inner_type != kIndex32 && inner_type != kIndex64)
      refuse_argument(context, fmt::format("the cusparseIndexType_t {}", inner_type));
    demand_known(context, matrix.type);
    matrix.index_bytes = inner_type == kIndex32 ? 4 : 8;
    create(descriptor, matrix);
  });
}

int create_vector(const char* api, void** descriptor, int64_t size, const void* values, DataType type) {
  return sparse_setting(api, [&](Context& context) {
    demand(size >= 0);
    demand_known(context, type);
    create(descriptor, DenseVector{Matrix::vector("", values, type, size)});
  });
}

int create_matrix(const char* api, void** descriptor, int64_t rows, int64_t columns, int64_t leading,
                  const void* values, DataType type, int order) {
  return sparse_setting(api, [&](Context& context) {
    demand(order == kColumnMajor || order == kRowMajor);
    demand(rows >= 0 && columns >= 0 && leading >= (order == kColumnMajor ? rows : columns));
    demand_known(context, type);
    const auto make = order == kColumnMajor ? Matrix::column_major : Matrix::row_major;
    create(descriptor, DenseMatrix{make("", values, type, rows, columns, leading)});
  });
}

template <class T, class Use>
int on_sparse_object(const char* api, const void* handle, const Use& use) {
  return sparse_setting(api, [&](Context& context) { use(object<T>(context, handle)); });
}

template <class T>
int destroy_sparse_object(const char* api, const void* handle) {
  return sparse_setting(api, [&](Context& context) { destroy<T>(context, handle); });
}

int set_arrays(const char* api, void* descriptor, const void* outer, const void* inner, const void* values) {
  return on_sparse_object<SparseMatrix>(api, descriptor, [&](SparseMatrix& matrix) {
    std::tie(matrix.outer, matrix.inner, matrix.values) = std::tie(outer, inner, values);
  });
}

int set_legacy(const char* api, void* descriptor, int value, int greatest) {
  return sparse_setting(api, [&](Context& context) {
    object<LegacyDescriptor>(context, descriptor, Problem::NotInitialized);
    demand(value >= 0 && value <= greatest);
  });
}

}  // namespace

#define WARPFUZZ_CREATE_COMPRESSED(name, format)                                                    \
  int name(void** descriptor, int64_t rows, int64_t columns, int64_t entries, const void* offsets,  \
           const void* indices, const void* values, int offset_type, int index_type, int base,      \
           DataType type) {                                                                         \
    return create_sparse(#name, descriptor,                                                         \
                         {format, rows, columns, entries, offsets, indices, values, 0, base, type}, \
                         offset_type, index_type);                                                  \
  }
/// Each has a twin, with "Const" in its name, whose descriptor serves only for reading.
#define WARPFUZZ_CREATE_DESCRIPTORS(prefix)                                                                \
  WARPFUZZ_CREATE_COMPRESSED(prefix##Csr, SparseFormat::Csr)                                               \
  WARPFUZZ_CREATE_COMPRESSED(prefix##Csc, SparseFormat::Csc)                                               \
  int prefix##Coo(void** descriptor, int64_t rows, int64_t columns, int64_t entries,                       \
                  const void* row_indices, const void* column_indices, const void* values, int index_type, \
                  int base, DataType type) {                                                               \
    return create_sparse(                                                                                  \
        __func__, descriptor,                                                                              \
        {SparseFormat::Coo, rows, columns, entries, row_indices, column_indices, values, 0, base, type},   \
        index_type, index_type);                                                                           \
  }                                                                                                        \
  int prefix##DnVec(void** descriptor, int64_t size, const void* values, DataType type) {                  \
    return create_vector(__func__, descriptor, size, values, type);                                        \
  }                                                                                                        \
  int prefix##DnMat(void** descriptor, int64_t rows, int64_t columns, int64_t leading, const void* values, \
                    DataType type, int order) {                                                            \
    return create_matrix(__func__, descriptor, rows, columns, leading, values, type, order);               \
  }

extern "C" {

WARPFUZZ_CREATE_DESCRIPTORS(cusparseCreate)
WARPFUZZ_CREATE_DESCRIPTORS(cusparseCreateConst)

int cusparseCreate(void** handle) {
  return sparse_setting(__func__, [&](Context&) { create<SparseHandle>(handle); });
}
int cusparseCreateMatDescr(void** descriptor) {
  return sparse_setting(__func__, [&](Context&) { create<LegacyDescriptor>(descriptor); });
}

int cusparseDestroy(void* handle) { return destroy_sparse_object<SparseHandle>(__func__, handle); }
int cusparseDestroySpMat(void* matrix) { return destroy_sparse_object<SparseMatrix>(__func__, matrix); }
int cusparseDestroyDnVec(void* vector) { return destroy_sparse_object<DenseVector>(__func__, vector); }
int cusparseDestroyDnMat(void* matrix) { return destroy_sparse_object<DenseMatrix>(__func__, matrix); }
int cusparseDestroyMatDescr(void* matrix) {
  return destroy_sparse_object<LegacyDescriptor>(__func__, matrix);
}

int cusparseSetStream(void* handle, device::StreamHandle stream) {
  return on_sparse_object<SparseHandle>(__func__, handle, [&](Queue& queue) { queue.stream = stream; });
}
int cusparseGetStream(void* handle, device::StreamHandle* stream) {
  return on_sparse_object<SparseHandle>(__func__, handle,
                                        [&](Queue& queue) { demanded(stream) = queue.stream; });
}
int cusparseSetPointerMode(void* handle, int mode) {
  return on_sparse_object<SparseHandle>(__func__, handle,
                                        [&](Queue& queue) { queue.set_pointer_mode(mode); });
}
int cusparseGetPointerMode(void* handle, int* mode) {
  return on_sparse_object<SparseHandle>(__func__, handle,
                                        [&](Queue& queue) { demanded(mode) = queue.pointer_mode; });
}

int cusparseCsrSetPointers(void* matrix, void* offsets, void* indices, void* values) {
  return set_arrays(__func__, matrix, offsets, indices, values);
}
int cusparseCscSetPointers(void* matrix, void* offsets, void* indices, void* values) {
  return set_arrays(__func__, matrix, offsets, indices, values);
}
int cusparseCooSetPointers(void* matrix, void* rows, void* columns, void* values) {
  return set_arrays(__func__, matrix, rows, columns, values);
}
int cusparseSpMatSetValues(void* matrix, void* values) {
  return on_sparse_object<SparseMatrix>(__func__, matrix, [&](SparseMatrix& own) { own.values = values; });
}
int cusparseDnVecSetValues(void* vector, void* values) {
  return on_sparse_object<DenseVector>(__func__, vector,
                                       [&](Matrix& own) { own.stored.base = device::address_of(values); });
}
int cusparseDnMatSetValues(void* matrix, void* values) {
  return on_sparse_object<DenseMatrix>(__func__, matrix,
                                       [&](Matrix& own) { own.stored.base = device::address_of(values); });
}
int cusparseSpMatGetSize(void* matrix, int64_t* rows, int64_t* columns, int64_t* entries) {
  return on_sparse_object<SparseMatrix>(__func__, matrix, [&](const SparseMatrix& own) {
    demanded(rows) = own.rows;
    demanded(columns) = own.columns;
    demanded(entries) = own.entries;
  });
}

int cusparseSetMatType(void* matrix, int type) { return set_legacy(__func__, matrix, type, 3); }
int cusparseSetMatIndexBase(void* matrix, int base) { return set_legacy(__func__, matrix, base, 1); }
int cusparseSetMatFillMode(void* matrix, int mode) { return set_legacy(__func__, matrix, mode, 1); }
int cusparseSetMatDiagType(void* matrix, int type) { return set_legacy(__func__, matrix, type, 1); }

const char* cusparseGetErrorName(int status) { return sparse_status_text(status).first; }
const char* cusparseGetErrorString(int status) { return sparse_status_text(status).second; }

}  // extern "C"

}  // namespace warpfuzz::libraries
