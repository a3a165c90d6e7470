#include <algorithm>
#include <array>

#include "sparse/host.hpp"
#include "sparse/spgemm.hpp"

namespace sparse {
namespace {

constexpr uint32_t kTablesPerMultiprocessor = 4;

bool is_valid(const Tuning& tuning) {
  return tuning.warps > 0 && tuning.shared_bytes >= Tuning::kMinSharedBytes && tuning.global_tables > 0 &&
         tuning.window_columns > 0;
}

cudaError_t fit_to_device(Tuning& tuning) {
  int device = 0;
  int shared_bytes = 0;
  int multiprocessors = 0;
  SPARSE_TRY(cudaGetDevice(&device));
  SPARSE_TRY(cudaDeviceGetAttribute(&shared_bytes, cudaDevAttrMaxSharedMemoryPerBlockOptin, device));
  SPARSE_TRY(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, device));
  tuning.warps = std::min(tuning.warps, kMaxWarps);
  tuning.shared_bytes = std::min(tuning.shared_bytes, shared_bytes - kStaticSharedBytes);
  tuning.global_tables = std::min(tuning.global_tables, multiprocessors * kTablesPerMultiprocessor);
  return cudaSuccess;
}

/// One pass over the rows: sorts them into size classes, and runs each class on a stream of its own. Those
/// are blocking streams, so they start after the default stream's work and end before it goes on.
class Pass {
 public:
  Pass(const Tuning& tuning, uint32_t value_bytes) : tuning_(tuning) {
    for (int k = 0; k < kSizeClasses; ++k) {
      budgets_.of[k] = {std::max(tuning.shared_bytes >> k, Tuning::kMinSharedBytes), value_bytes,
                        tuning.dense_spread, tuning.window_columns};
    }
  }
  Pass(const Pass&) = delete;
  Pass& operator=(const Pass&) = delete;
  ~Pass() {
    for (cudaStream_t stream : streams_) {
      if (stream != nullptr) cudaStreamDestroy(stream);
    }
  }

  /// `lists` has room for every row in every class, and must last as long as the pass.
  cudaError_t prepare(const Factors& factors, uint32_t* lists) {
    lists_ = lists;
    list_size_ = factors.a.rows;
    SPARSE_TRY(device_census_.allocate_zeroed(1));
    SPARSE_TRY(classify_rows(factors, budgets_, lists, device_census_.data()));
    SPARSE_TRY(cudaMemcpy(&census_, device_census_.data(), sizeof census_, cudaMemcpyDeviceToHost));
    return census_.largest_spill == 0 ? cudaSuccess : allocate_pool();
  }

  uint64_t entries() const { return census_.entries; }

  /// Calls `launch(batch, stream)` for each class that has rows.
  template <class Launch>
  cudaError_t run(const Launch& launch) {
    for (int k = 0; k < kSizeClasses; ++k) {
      if (census_.rows[k] == 0) continue;
      SPARSE_TRY(cudaStreamCreate(&streams_[k]));
      const uint32_t threads = std::max(tuning_.warps >> k, 1U) * kWarpSize;
      SPARSE_TRY(launch(Batch{lists_ + k * list_size_, census_.rows[k], threads, budgets_.of[k], pool_},
                        streams_[k]));
    }
    return cudaSuccess;
  }

 private:
  /// Every table suits the longest row, so one such row among many shorter ones keeps the tables few.
  cudaError_t allocate_pool() {
    const uint64_t worthwhile = 2 * census_.total_spill / census_.largest_spill;
    pool_.tables = std::min<uint64_t>({tuning_.global_tables, census_.rows[0], worthwhile});
    pool_.table_bytes = (census_.largest_spill + sizeof(double) - 1) / sizeof(double) * sizeof(double);
    SPARSE_TRY(tables_.allocate(pool_.tables * pool_.table_bytes));
    SPARSE_TRY(in_use_.allocate_zeroed(pool_.tables));
    pool_.memory = tables_.data();
    pool_.in_use = in_use_.data();
    return cudaSuccess;
  }

  Tuning tuning_;
  ClassBudgets budgets_ = {};
  uint32_t* lists_ = nullptr;
  size_t list_size_ = 0;
  Census census_ = {};
  Pool pool_ = {};
  Scratch<Census> device_census_;
  Scratch<char> tables_;
  Scratch<uint32_t> in_use_;
  std::array<cudaStream_t, kSizeClasses> streams_ = {};
};

/// `factors` has at least one row.
template <class T>
cudaError_t run_passes(const Passes<T>& passes, const Factors& factors, const T* a_values, const T* b_values,
                       const Allocate<T>& allocate, const Tuning& tuning) {
  Scratch<uint32_t> lists;
  SPARSE_TRY(lists.allocate(size_t{factors.a.rows} * kSizeClasses));
  SPARSE_TRY(passes.analyse(factors));

  Pass symbolic(tuning, 0);
  SPARSE_TRY(symbolic.prepare(factors, lists.data()));
  SPARSE_TRY(symbolic.run(
      [&](const Batch& batch, cudaStream_t stream) { return passes.count(factors, batch, stream); }));

  Pass numeric(tuning, sizeof(T));
  SPARSE_TRY(numeric.prepare(factors, lists.data()));
  if (numeric.entries() > kMaxCount) return cudaErrorMemoryAllocation;
  const Result<T> c = allocate(numeric.entries());
  SPARSE_TRY(scan_lengths(factors.lengths, factors.a.rows, c.offsets));
  SPARSE_TRY(numeric.run([&](const Batch& batch, cudaStream_t stream) {
    return passes.fill(factors, a_values, b_values, c, batch, stream);
  }));
  return cudaDeviceSynchronize();
}

}  // namespace

template <class T>
cudaError_t spgemm_with(const Passes<T>& passes, Matrix<T> a, Matrix<T> b, const Allocate<T>& allocate,
                        const Tuning& tuning) {
  if (!is_valid(a.pattern) || !is_valid(b.pattern) || a.pattern.cols != b.pattern.rows || !is_valid(tuning)) {
    return cudaErrorInvalidValue;
  }
  if (a.pattern.rows == 0) {
    SPARSE_TRY(cudaMemset(allocate(0).offsets, 0, sizeof(uint32_t)));
    return cudaDeviceSynchronize();
  }
  Tuning fitted = tuning;
  SPARSE_TRY(fit_to_device(fitted));
  Scratch<RowFacts> facts;
  Scratch<uint32_t> lengths;
  SPARSE_TRY(facts.allocate(a.pattern.rows));
  SPARSE_TRY(lengths.allocate(a.pattern.rows));
  return run_passes(passes, {a.pattern, b.pattern, facts.data(), lengths.data()}, a.values, b.values,
                    allocate, fitted);
}

template <class T>
cudaError_t spgemm(Matrix<T> a, Matrix<T> b, const Allocate<T>& allocate, const Tuning& tuning) {
  return spgemm_with({}, a, b, allocate, tuning);
}

template cudaError_t spgemm_with(const Passes<float>&, Matrix<float>, Matrix<float>, const Allocate<float>&,
                                 const Tuning&);
template cudaError_t spgemm_with(const Passes<double>&, Matrix<double>, Matrix<double>,
                                 const Allocate<double>&, const Tuning&);
template cudaError_t spgemm(Matrix<float>, Matrix<float>, const Allocate<float>&, const Tuning&);
template cudaError_t spgemm(Matrix<double>, Matrix<double>, const Allocate<double>&, const Tuning&);

}  // namespace sparse
