#include <fmt/core.h>

#include "cuda/libraries/cublas.hpp"
#include "cuda/libraries/lt_attributes.hpp"

namespace warpfuzz::libraries {
namespace {

struct LtHandle {};

/// It is laid out as `cublasLtMatmulHeuristicResult_t`.
struct HeuristicResult {
  std::array<uint64_t, 8> algorithm = {};
  size_t workspace_size = 0;
  int status = 0;
  float waves = 1;
  std::array<int, 4> reserved = {};
};

// These are the bits of a `cublasLtEpilogue_t`.
constexpr int64_t kNoEpilogue = 1;
constexpr int64_t kRelu = 2;
constexpr int64_t kBias = 4;
constexpr int64_t kGelu = 32;

struct LtOperand {
  const void* first;
  const void* layout;
};

/// A handle of cuBLAS holds one of cuBLASLt.
void demand_lt_handle(Context& context, const void* handle) {
  if (!objects<BlasHandle>().contains(handle)) object<LtHandle>(context, handle, Problem::NotInitialized);
}

Batch batch_of(Context& context, const char* name, LtOperand operand, int64_t count,
               int64_t transposition = 0) {
  const auto& layout = object<Descriptor<OfLayout>>(context, operand.layout);
  layout.demand_implemented(context);
  const int64_t order = layout[OfLayout::Order];
  if (order != 0 && order != 1) refuse_argument(context, fmt::format("the cublasLtOrder_t {}", order));
  if (transposition < 0 || transposition > 2)
    refuse_argument(context, fmt::format("the cublasOperation_t {}", transposition));
  const int64_t rows = layout[OfLayout::Rows];
  const int64_t columns = layout[OfLayout::Columns];
  const int64_t leading = layout[OfLayout::Leading];
  demand(rows >= 0 && columns >= 0 && leading >= (order == 0 ? rows : columns));
  demand(count > 0 && layout[OfLayout::BatchCount] == count);
  const Matrix matrix = (order == 0 ? Matrix::column_major : Matrix::row_major)(
      name, operand.first, static_cast<DataType>(layout[OfLayout::Type]), rows, columns, leading);
  return {matrix.after(static_cast<Transposition>(transposition)), layout[OfLayout::BatchStride]};
}

void add_epilogue(const Context& context, const Descriptor<OfProduct>& settings, Product& product) {
  const int64_t epilogue = settings[OfProduct::Epilogue];
  const int64_t activation = epilogue & ~kBias;
  if (epilogue == kNoEpilogue) return;
  if (epilogue != kBias && activation != kRelu && activation != kGelu)
    refuse_argument(context, fmt::format("the cublasLtEpilogue_t {}", epilogue));
  const Matrix& d = product.d->first;
  if (is_complex(d.type) || d.type == DataType::I32)
    refuse_argument(context, "an epilogue for a complex or integer result");
  if (activation != 0) product.activation = activation == kRelu ? Activation::Relu : Activation::Gelu;
  if ((epilogue & kBias) == 0) return;
  demand(!d.is_transposed, Problem::NotSupported);
  const int64_t type = settings[OfProduct::BiasType];
  demand(type == -1 || static_cast<DataType>(type) == d.type);
  product.bias = {Matrix::vector("the bias", device::pointer_to(settings[OfProduct::Bias]), d.type,
                                 static_cast<int64_t>(d.rows())),
                  settings[OfProduct::BiasStride]};
}

void demand_types(const Context& context, const Descriptor<OfProduct>& settings, const Product& product) {
  const DataType result = product.d->first.type;
  demand(product.c.first.type == result && product.c.first.is_transposed == product.d->first.is_transposed);
  if (result == DataType::I8) refuse_argument(context, "a result of the type CUDA_R_8I");
  const DataType scale = scale_type_for(context, static_cast<int>(settings[OfProduct::ComputeType]),
                                        product.a.first.type, product.b.first.type, result);
  demand(static_cast<DataType>(settings[OfProduct::ScaleType]) == scale);
}

/// All of a product but its factors.
Product described_product(Context& context, const Descriptor<OfProduct>& settings, LtOperand a, LtOperand b,
                          LtOperand c, LtOperand d) {
  settings.demand_implemented(context);
  if (const int64_t mode = settings[OfProduct::PointerMode]; mode != 0 && mode != 1)
    refuse_argument(context, fmt::format("the cublasLtPointerMode_t {}", mode));
  const int64_t count = object<Descriptor<OfLayout>>(context, d.layout)[OfLayout::BatchCount];
  Product product = {.a = batch_of(context, "A", a, count, settings[OfProduct::TransposeA]),
                     .b = batch_of(context, "B", b, count, settings[OfProduct::TransposeB]),
                     .c = batch_of(context, "C", c, count),
                     .d = batch_of(context, "D", d, count),
                     .count = count};
  demand(product.a.first.columns() == product.b.first.rows());
  for (const Matrix* result : {&product.c.first, &product.d->first})
    demand(result->rows() == product.a.first.rows() && result->columns() == product.b.first.columns());
  demand_types(context, settings, product);
  add_epilogue(context, settings, product);
  return product;
}

}  // namespace

extern "C" {

int cublasLtCreate(void** handle) {
  return blas_setting(__func__, [&](Context&) { create<LtHandle>(handle); });
}

int cublasLtDestroy(void* handle) {
  return blas_setting(__func__, [&](Context& context) {
    demand(handle != nullptr);
    destroy<LtHandle>(context, handle);
  });
}

/// There is one algorithm, and it needs no workspace.
int cublasLtMatmulAlgoGetHeuristic(void* handle, void* descriptor, void* a, void* b, void* c, void* d,
                                   void* preference, int wanted, void* results, int* found) {
  return blas_setting(__func__, [&](Context& context) {
    demand_lt_handle(context, handle);
    object<Descriptor<OfPreference>>(context, preference);
    demand(wanted > 0 && results != nullptr);
    demanded(found) = 0;
    described_product(context, object<Descriptor<OfProduct>>(context, descriptor), {nullptr, a}, {nullptr, b},
                      {nullptr, c}, {nullptr, d});
    *static_cast<HeuristicResult*>(results) = {};
    *found = 1;
  });
}

int cublasLtMatmul(void* handle, void* descriptor, const void* alpha, const void* a, void* a_layout,
                   const void* b, void* b_layout, const void* beta, const void* c, void* c_layout, void* d,
                   void* d_layout, const void* /*algorithm*/, void* /*workspace*/, size_t /*workspace_size*/,
                   device::StreamHandle stream) {
  return library_call(kBlasStatuses, __func__, AfterFault::Fails, [&](Context& context) {
    demand_lt_handle(context, handle);
    const auto& settings = object<Descriptor<OfProduct>>(context, descriptor);
    Product product =
        described_product(context, settings, {a, a_layout}, {b, b_layout}, {c, c_layout}, {d, d_layout});
    if (product.d->first.rows() == 0 || product.d->first.columns() == 0) return;
    demand(alpha != nullptr && beta != nullptr && d != nullptr);
    demand(product.bias.has_value() == (settings[OfProduct::Bias] != 0));
    const Queue queue = {stream, static_cast<int>(settings[OfProduct::PointerMode])};
    const auto scale = static_cast<DataType>(settings[OfProduct::ScaleType]);
    product.alpha = queue.scalar(context, "alpha", alpha, scale);
    product.beta = queue.scalar(context, "beta", beta, scale);
    queue.submit(context, std::move(product));
  });
}

}  // extern "C"

}  // namespace warpfuzz::libraries
