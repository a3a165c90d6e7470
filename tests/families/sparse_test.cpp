#include <gmock/gmock.h>

#include <algorithm>
#include <map>
#include <optional>
#include <utility>

#include "families/on_device.hpp"
#include "ptx/fat_binary.hpp"
#include "sparse/spgemm.hpp"
#include "support/files.hpp"

// What the header promises, against values worked out without the oracle.
namespace families {
namespace {

using sparse::Tuning;
using testing::ElementsAre;
using Row = std::map<uint32_t, double>;
using Rows = std::vector<Row>;

struct HostCsr {
  explicit HostCsr(const Rows& rows) {
    for (const Row& row : rows) {
      for (const auto& [column, value] : row) {
        columns.push_back(column);
        values.push_back(value);
      }
      offsets.push_back(columns.size());
    }
  }

  std::vector<uint32_t> offsets = {0};
  std::vector<uint32_t> columns;
  std::vector<double> values;
};

struct DeviceCsr {
  DeviceCsr(const HostCsr& host, uint32_t cols)
      : offsets(host.offsets),
        columns(host.columns),
        values(host.values),
        input{{static_cast<uint32_t>(host.offsets.size() - 1), cols, host.offsets.back(), offsets.data(),
               columns.data()},
              values.data()} {}
  DeviceCsr(size_t rows, size_t entries) : offsets(rows + 1), columns(entries), values(entries) {}

  sparse::Result<double> result() const { return {offsets.data(), columns.data(), values.data()}; }

  void expect_holds(const Rows& rows) const {
    const HostCsr expected(rows);
    EXPECT_EQ(offsets.values(), expected.offsets);
    EXPECT_EQ(columns.values(), expected.columns);
    EXPECT_EQ(values.values(), expected.values);
  }

  DeviceArray<uint32_t> offsets;
  DeviceArray<uint32_t> columns;
  DeviceArray<double> values;
  sparse::Matrix<double> input = {};
};

Row spaced_row(uint32_t first, uint32_t step, uint32_t length) {
  Row row;
  for (uint32_t i = 0; i < length; ++i) row[first + i * step] = i % 7 + 1;
  return row;
}

Rows product_of(const Rows& a, const Rows& b) {
  Rows product(a.size());
  for (size_t row = 0; row < a.size(); ++row) {
    for (const auto& [k, scale] : a[row]) {
      for (const auto& [column, value] : b[k]) product[row][column] += scale * value;
    }
  }
  return product;
}

/// The launches of each pass, as a test's own passes see them.
struct Launched {
  std::vector<sparse::Batch> symbolic;
  std::vector<sparse::Batch> numeric;
  std::vector<cudaStream_t> numeric_streams;
};

class Sparse : public OnDevice {
 protected:
  static Launched expect_product(const Rows& a, const Rows& b, const Rows& expected,
                                 const Tuning& tuning = {}) {
    static Launched launched;
    sparse::Passes<double> passes;
    passes.count = [](const sparse::Factors& factors, const sparse::Batch& batch, cudaStream_t stream) {
      launched.symbolic.push_back(batch);
      return sparse::count_rows(factors, batch, stream);
    };
    passes.fill = [](const sparse::Factors& factors, const double* a_values, const double* b_values,
                     sparse::Result<double> c, const sparse::Batch& batch, cudaStream_t stream) {
      launched.numeric.push_back(batch);
      launched.numeric_streams.push_back(stream);
      return sparse::fill_rows(factors, a_values, b_values, c, batch, stream);
    };
    const DeviceCsr left(HostCsr(a), b.size());
    const DeviceCsr right(HostCsr(b), UINT32_MAX);
    std::optional<DeviceCsr> product;
    const auto allocate = [&](uint32_t entries) { return product.emplace(a.size(), entries).result(); };
    EXPECT_EQ(sparse::spgemm_with<double>(passes, left.input, right.input, allocate, tuning), cudaSuccess);
    product.value().expect_holds(expected);
    return std::exchange(launched, {});
  }
};

TEST_F(Sparse, ProductKeepsCancelledEntriesAndEmptyRows) {
  expect_product({{{0, 2}, {1, -1}}, {}, {{1, 3}}, {{2, 5}}}, {{{1, 5}, {3, 3}}, {{0, 7}, {3, 6}}, {}},
                 {{{0, -7}, {1, 10}, {3, 0}}, {}, {{0, 21}, {3, 18}}, {}});
  expect_product({}, {{{0, 1}}}, {});
  expect_product({{}, {}}, {}, {{}, {}});
}

TEST_F(Sparse, ProductSpansEveryColumnThatAnIndexCanName) {
  expect_product({{{0, 2}, {1, 3}}}, {{{UINT32_MAX - 1, 1}}, {{0, 1}}}, {{{0, 3}, {UINT32_MAX - 1, 2}}});
}

TEST_F(Sparse, EachSizeClassHasAStreamOfItsOwn) {
  Rows a, b;
  for (uint32_t k = 0; k < sparse::kSizeClasses; ++k) {
    a.push_back(spaced_row(2 * k, 1, 2));
    b.insert(b.end(), 2, spaced_row(k, 1000, 6 << k));
  }
  Launched launched = expect_product(a, b, product_of(a, b), {.shared_bytes = 4096});
  std::vector<uint32_t> threads;
  threads.reserve(launched.numeric.size());
  for (const sparse::Batch& batch : launched.numeric) threads.push_back(batch.threads);
  EXPECT_THAT(threads, ElementsAre(1024, 512, 256, 128, 64, 32));
  std::ranges::sort(launched.numeric_streams);
  EXPECT_EQ(std::ranges::adjacent_find(launched.numeric_streams), launched.numeric_streams.end());
}

TEST_F(Sparse, BlocksTakeTurnsAtOneGlobalTable) {
  const Rows a(5, spaced_row(0, 1, 12));
  // Far apart, the columns are hashed. Close together, they are dense and it is the cursors that spill.
  for (const uint32_t step : {100'000, 5}) {
    Rows b;
    for (uint32_t k = 0; k < 12; ++k) b.push_back(spaced_row(k % 3, step, 120));
    const Launched launched =
        expect_product(a, b, product_of(a, b), {.warps = 3, .shared_bytes = 64, .global_tables = 1});
    for (const sparse::Batch& batch : {launched.symbolic.at(0), launched.numeric.at(0)}) {
      EXPECT_EQ(batch.pool.tables, 1);
      EXPECT_EQ(batch.pool.table_bytes == 12 * sizeof(uint32_t), step == 5);
    }
  }
}

TEST_F(Sparse, ALongRowTakesAllTheSharedMemoryThatTheDeviceHas) {
  const Rows a = {{{0, 1}, {1, 2}}};
  const Rows b = {spaced_row(0, 2, 16'000), spaced_row(1, 3, 11'000)};
  const sparse::Batch batch = expect_product(a, b, product_of(a, b)).numeric.at(0);
  EXPECT_EQ(batch.budget.shared_bytes + sparse::kStaticSharedBytes, 227 * 1024);
}

TEST_F(Sparse, TransposesShortAndLongColumnsOfAWideMatrix) {
  constexpr uint32_t kCols = 20'000;
  Rows in(150), expected(kCols);
  for (uint32_t row = 0; row < in.size(); ++row) {
    for (const uint32_t column : {0U, 1 + row % 30, kCols - 1 - row})
      in[row][column] = expected[column][row] = row + column;
  }
  const DeviceCsr matrix(HostCsr(in), kCols), out(kCols, 3 * in.size());
  EXPECT_EQ(sparse::transpose(matrix.input, out.result()), cudaSuccess);
  out.expect_holds(expected);
}

TEST_F(Sparse, MultipliesAVectorWithAnyNumberOfLanes) {
  const DeviceCsr a(HostCsr({spaced_row(0, 1, 70), {}, {{69, 5}}}), 70);
  const DeviceArray<double> x(std::vector<double>(70, 2));
  for (const uint32_t lanes : {0, 1, 4, 32}) {
    const DeviceArray<double> y(3);
    EXPECT_EQ(sparse::spmv(a.input, x.data(), y.data(), lanes), cudaSuccess);
    EXPECT_THAT(y.values(), ElementsAre(560, 0, 10));
  }
}

TEST_F(Sparse, RefusesWhatMakesNoSense) {
  const DeviceCsr square(HostCsr(Rows(2)), 2), wide(HostCsr(Rows(2)), UINT32_MAX);
  EXPECT_EQ(sparse::spgemm<double>(wide.input, square.input, {}, {}), cudaErrorInvalidValue);
  for (const Tuning& tuning : {Tuning{.warps = 0}, Tuning{.shared_bytes = 31}, Tuning{.global_tables = 0},
                               Tuning{.window_columns = 0}}) {
    EXPECT_EQ(sparse::spgemm<double>(square.input, square.input, {}, tuning), cudaErrorInvalidValue);
  }
  EXPECT_EQ(sparse::transpose(wide.input, {}), cudaErrorInvalidValue);
  EXPECT_EQ(sparse::spmv<double>(square.input, nullptr, nullptr, 3), cudaErrorInvalidValue);
}

/// The PTX in the kernels' library, from this mangled name on.
std::string ptx_with(std::string_view name) {
  constexpr std::string_view kFatBinaryHeader("\x50\xed\x55\xba\x01\x00\x10\x00", 8);
  const std::string library = warpfuzz::read_file(WARPFUZZ_KERNELS_LIBRARY, size_t{1} << 30);
  for (size_t at = 0; (at = library.find(kFatBinaryHeader, at + 1)) != std::string::npos;) {
    const auto ptx = warpfuzz::ptx::extract_ptx(std::as_bytes(std::span(library).subspan(at)), 90);
    if (ptx && ptx->find(name) != std::string::npos) return ptx->substr(ptx->find(name));
  }
  throw std::runtime_error("the library has no PTX for " + std::string(name));
}

/// From the barrier that follows the first claim of a global table, to the next barrier.
std::string after_publication(const std::string& ptx) {
  const size_t claimed = ptx.find("membar.gl", ptx.find("bar.red.or"));
  const size_t begin = ptx.find("bar.sync", claimed);
  return ptx.substr(begin, ptx.find("bar.sync", begin + 1) - begin);
}

TEST(SparsePtx, RestrictRemovesTheLoadOfThePublishedAddress) {
  using testing::HasSubstr;
  EXPECT_THAT(after_publication(ptx_with("6sparse17count_rows_kernel")), HasSubstr("ld.shared"));
  EXPECT_THAT(after_publication(ptx_with("13restrict_slot17count_rows_kernel")),
              testing::Not(HasSubstr("ld.shared")));
}

}  // namespace
}  // namespace families
