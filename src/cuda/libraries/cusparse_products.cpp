// SpMV, SpMM and SpGEMM. Their algorithms differ only in speed and rounding, so the host ignores the choice.
#include <algorithm>
#include <utility>

#include "cuda/libraries/cusparse.hpp"
#include "support/errors.hpp"

namespace warpfuzz::libraries {
namespace {

/// The host needs no workspace. But a null one is how SpGEMM's steps are asked for its size.
constexpr size_t kWorkspaceBytes = 256;

struct SparseTypes {
  DataType a, b, c, compute;

  bool operator==(const SparseTypes&) const = default;
};

bool is_supported(const SparseTypes& types, bool of_vectors) {
  using enum DataType;
  constexpr auto kCommon = std::to_array<SparseTypes>({{F32, F32, F32, F32},
                                                       {F64, F64, F64, F64},
                                                       {C32, C32, C32, C32},
                                                       {C64, C64, C64, C64},
                                                       {F32, C32, C32, C32},
                                                       {F64, C64, C64, C64},
                                                       {I8, I8, I32, I32},
                                                       {I8, I8, F32, F32},
                                                       {F16, F16, F32, F32},
                                                       {F16, F16, F16, F32},
                                                       {BF16, BF16, F32, F32},
                                                       {BF16, BF16, BF16, F32}});
  return std::ranges::count(kCommon, types) != 0 || (of_vectors && types == SparseTypes{F32, F64, F64, F64});
}

/// The number is a `cusparseSpMVAlg_t` or a `cusparseSpMMAlg_t`, and 0 is the default.
bool is_algorithm_for(SparseFormat format, bool of_vectors, int number) {
  const auto is_among = [number](std::initializer_list<int> numbers) {
    return std::ranges::count(numbers, number) != 0;
  };
  if (format == SparseFormat::Coo) return of_vectors ? is_among({0, 1, 4}) : is_among({0, 1, 2, 3, 5});
  return of_vectors ? is_among({0, 2, 3}) : is_among({0, 4, 6, 12});
}

Matrix named(Matrix matrix, const char* name) {
  matrix.stored.name = name;
  return matrix;
}

struct ProductArguments {
  void* handle;
  Transposition of_a;
  std::optional<Transposition> of_b;  ///< Without it, `b` and `c` are vectors.
  const void* alpha;
  const void* a;
  const void* b;
  const void* beta;
  const void* c;
  DataType compute;
  int algorithm;
};

/// All of a product but its factors.
SparseProduct checked_sparse_product(Context& context, const ProductArguments& given) {
  object<SparseHandle>(context, given.handle);
  demand(given.alpha != nullptr && given.beta != nullptr);
  const auto dense = [&](const void* descriptor, const char* as_matrix, const char* as_vector) {
    return given.of_b ? named(object<DenseMatrix>(context, descriptor), as_matrix)
                      : named(object<DenseVector>(context, descriptor), as_vector);
  };
  const SparseMatrix& a = object<SparseMatrix>(context, given.a);
  const Matrix b = dense(given.b, "B", "x").after(checked(given.of_b.value_or(Transposition::None)));
  const Matrix c = dense(given.c, "C", "y");
  const bool is_turned = checked(given.of_a) != Transposition::None;
  demand(std::cmp_equal(is_turned ? a.columns : a.rows, c.rows()) &&
         std::cmp_equal(is_turned ? a.rows : a.columns, b.rows()) && b.columns() == c.columns());
  demand(is_algorithm_for(a.format, !given.of_b, given.algorithm));
  demand(is_complex(given.compute) || (given.of_a != Transposition::ConjugateTranspose && !b.is_conjugated));
  demand_known(context, given.compute);
  demand(is_supported({a.type, b.type, c.type, given.compute}, !given.of_b), Problem::NotSupported);
  return {.a = a, .of_a = given.of_a, .b = b, .c = c};
}

int prepare_product(const char* api, const ProductArguments& given, std::optional<size_t*> workspace_size) {
  return sparse_setting(api, [&](Context& context) {
    checked_sparse_product(context, given);
    if (workspace_size) demanded(*workspace_size) = kWorkspaceBytes;
  });
}

int submit_product(const char* api, const ProductArguments& given, const void* workspace) {
  return library_call(kSparseStatuses, api, AfterFault::Fails, [&](Context& context) {
    SparseProduct product = checked_sparse_product(context, given);
    // It is not known which other products cuSPARSE can compute without one.
    demand(workspace != nullptr || given.of_b || given.of_a != Transposition::None ||
           product.a.format != SparseFormat::Csr);
    const Queue& queue = object<SparseHandle>(context, given.handle);
    product.alpha = queue.scalar(context, "alpha", given.alpha, given.compute);
    product.beta = queue.scalar(context, "beta", given.beta, given.compute);
    queue.submit(context, std::move(product));
  });
}

struct SpgemmPlan {
  std::shared_ptr<std::optional<std::vector<Entry>>> product;  ///< The step that computes it fills it in.
};

/// The operands of any step of SpGEMM.
struct SpgemmStep {
  SpgemmStep(Context& context, const ProductArguments& given, const void* descriptor)
      : queue(object<SparseHandle>(context, given.handle)),
        a(object<SparseMatrix>(context, given.a)),
        b(object<SparseMatrix>(context, given.b)),
        c(object<SparseMatrix>(context, given.c)),
        plan(object<SpgemmPlan>(context, descriptor)) {
    demand(given.alpha != nullptr && given.beta != nullptr);
    demand(checked(given.of_a) == Transposition::None && checked(*given.of_b) == Transposition::None,
           Problem::NotSupported);
    demand(a.rows == c.rows && a.columns == b.rows && b.columns == c.columns);
    for (const SparseMatrix* matrix : {&a, &b, &c})
      demand(matrix->format == SparseFormat::Csr && matrix->type == given.compute, Problem::NotSupported);
    demand(given.compute != DataType::I8 && given.compute != DataType::I32, Problem::NotSupported);
  }

  Queue queue;
  SparseMatrix a, b, c;
  SpgemmPlan& plan;
};

/// The host learns how many entries the product has, so it waits.
void compute_spgemm(Context& context, const SpgemmStep& step, const void* c) {
  const auto product = step.plan.product = std::make_shared<std::optional<std::vector<Entry>>>();
  step.queue.submit_and_wait(context, [product, a = step.a, b = step.b](RoutineMemory& memory) {
    *product = multiply_sparse(memory, a, b);
  });
  demand(product->has_value(), Problem::ExecutionFailed);
  object<SparseMatrix>(context, c).entries = std::ssize(**product);
}

void copy_spgemm(Context& context, const SpgemmStep& step, const ProductArguments& given) {
  const auto product = step.plan.product;
  demand(product != nullptr && product->has_value());
  demand((*product)->empty() || (*product)->back().row < step.c.rows);
  const Scalar alpha = step.queue.scalar(context, "alpha", given.alpha, given.compute);
  const Scalar beta = step.queue.scalar(context, "beta", given.beta, given.compute);
  step.queue.submit(context, [=, c = step.c](RoutineMemory& memory) {
    if (beta.load(memory) != 0.0)
      throw Refusal(
          "the program calls cusparseSpGEMM_copy with a beta other than 0, which warpfuzz does not "
          "implement");
    store_sparse(memory, c, **product, alpha.load(memory));
  });
}

}  // namespace

#define WARPFUZZ_SPMV_PARAMETERS                                                                       \
  void *handle, Transposition of_a, const void *alpha, const void *a, const void *x, const void *beta, \
      void *y, DataType compute, int algorithm
#define WARPFUZZ_SPMV_ARGUMENTS {handle, of_a, std::nullopt, alpha, a, x, beta, y, compute, algorithm}
#define WARPFUZZ_SPMM_PARAMETERS                                                                         \
  void *handle, Transposition of_a, Transposition of_b, const void *alpha, const void *a, const void *b, \
      const void *beta, void *c, DataType compute, int algorithm
#define WARPFUZZ_SPMM_ARGUMENTS {handle, of_a, of_b, alpha, a, b, beta, c, compute, algorithm}

extern "C" {

int cusparseSpMV_bufferSize(WARPFUZZ_SPMV_PARAMETERS, size_t* size) {
  return prepare_product(__func__, WARPFUZZ_SPMV_ARGUMENTS, size);
}
int cusparseSpMV_preprocess(WARPFUZZ_SPMV_PARAMETERS, void* /*workspace*/) {
  return prepare_product(__func__, WARPFUZZ_SPMV_ARGUMENTS, std::nullopt);
}
int cusparseSpMV(WARPFUZZ_SPMV_PARAMETERS, void* workspace) {
  return submit_product(__func__, WARPFUZZ_SPMV_ARGUMENTS, workspace);
}

int cusparseSpMM_bufferSize(WARPFUZZ_SPMM_PARAMETERS, size_t* size) {
  return prepare_product(__func__, WARPFUZZ_SPMM_ARGUMENTS, size);
}
int cusparseSpMM_preprocess(WARPFUZZ_SPMM_PARAMETERS, void* /*workspace*/) {
  return prepare_product(__func__, WARPFUZZ_SPMM_ARGUMENTS, std::nullopt);
}
int cusparseSpMM(WARPFUZZ_SPMM_PARAMETERS, void* workspace) {
  return submit_product(__func__, WARPFUZZ_SPMM_ARGUMENTS, workspace);
}

int cusparseSpGEMM_createDescr(void** plan) {
  return sparse_setting(__func__, [&](Context&) { create<SpgemmPlan>(plan); });
}
int cusparseSpGEMM_destroyDescr(void* plan) {
  return sparse_setting(__func__, [&](Context& context) { destroy<SpgemmPlan>(context, plan); });
}

int cusparseSpGEMM_workEstimation(WARPFUZZ_SPMM_PARAMETERS, void* plan, size_t* size, void* workspace) {
  return sparse_setting(__func__, [&](Context& context) {
    const SpgemmStep step(context, WARPFUZZ_SPMM_ARGUMENTS, plan);
    if (workspace == nullptr) demanded(size) = kWorkspaceBytes;
  });
}

int cusparseSpGEMM_compute(WARPFUZZ_SPMM_PARAMETERS, void* plan, size_t* size, void* workspace) {
  return library_call(kSparseStatuses, __func__, AfterFault::Fails, [&](Context& context) {
    const SpgemmStep step(context, WARPFUZZ_SPMM_ARGUMENTS, plan);
    if (workspace != nullptr) return compute_spgemm(context, step, c);
    demanded(size) = kWorkspaceBytes;
  });
}

int cusparseSpGEMM_copy(WARPFUZZ_SPMM_PARAMETERS, void* plan) {
  return library_call(kSparseStatuses, __func__, AfterFault::Fails, [&](Context& context) {
    const ProductArguments given = WARPFUZZ_SPMM_ARGUMENTS;
    copy_spgemm(context, {context, given, plan}, given);
  });
}

}  // extern "C"

}  // namespace warpfuzz::libraries
