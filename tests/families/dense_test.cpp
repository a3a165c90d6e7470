#include "dense/dense.hpp"

#include <gmock/gmock.h>

#include <cmath>

#include "families/on_device.hpp"

// What the header promises, against values worked out without the oracle.
namespace families {
namespace {

using dense::Operator;
using testing::Each;
using testing::ElementsAre;
using testing::FloatEq;
using testing::IsNan;

class Dense : public OnDevice {
 protected:
  static float reduce(Operator op, const std::vector<float>& values, float p = 1) {
    const int size = static_cast<int>(values.size());
    const DeviceArray<float> in(values), out(1);
    const DeviceArray<char> workspace(dense::reduce_vector_workspace_bytes<float>(size));
    EXPECT_EQ(dense::reduce_vector<float>({op, p}, in.data(), size, 1, out.data(), workspace.data(), nullptr),
              cudaSuccess);
    return out.values()[0];
  }

  static std::vector<double> add_row_sum(double alpha, dense::Matrix<const double> in, double beta,
                                         const std::vector<double>& old) {
    const DeviceArray<double> out(old);
    const DeviceArray<char> workspace(dense::add_row_sum_workspace_bytes<double>(in.cols));
    EXPECT_EQ(dense::add_row_sum(alpha, in, beta, out.data(), workspace.data(), nullptr), cudaSuccess);
    return out.values();
  }

  static int arg_max(const std::vector<float>& row) {
    const int cols = static_cast<int>(row.size());
    const DeviceArray<float> in(row);
    const DeviceArray<int> out(1);
    EXPECT_EQ(dense::arg_max<float>({in.data(), 1, cols, cols}, out.data(), nullptr), cudaSuccess);
    return out.values()[0];
  }

  static std::vector<float> softmax(const std::vector<float>& row) {
    const int cols = static_cast<int>(row.size());
    const DeviceArray<float> in(row);
    EXPECT_EQ(dense::softmax<float>({in.data(), 1, cols, cols}, {in.data(), 1, cols, cols}, nullptr),
              cudaSuccess);
    return in.values();
  }
};

TEST_F(Dense, EachOperatorGivesItsValue) {
  const std::vector<float> values = {3, 0, -4};
  EXPECT_EQ(reduce(Operator::Sum, values), -1);
  EXPECT_EQ(reduce(Operator::Min, values), -4);
  EXPECT_EQ(reduce(Operator::Max, values), 3);
  EXPECT_EQ(reduce(Operator::L0Norm, values), 2);
  EXPECT_EQ(reduce(Operator::L1Norm, values), 7);
  EXPECT_EQ(reduce(Operator::L2Norm, values), 5);
  EXPECT_EQ(reduce(Operator::LInfNorm, values), 4);
  EXPECT_FLOAT_EQ(reduce(Operator::LpNorm, {3, -4, 5}, 3), 6);
}

TEST_F(Dense, ReducingNothingGivesTheIdentity) {
  EXPECT_EQ(reduce(Operator::Min, {}), INFINITY);
  EXPECT_EQ(reduce(Operator::Max, {}), -INFINITY);
  for (const Operator op :
       {Operator::Sum, Operator::L0Norm, Operator::L2Norm, Operator::LInfNorm, Operator::LpNorm}) {
    EXPECT_EQ(reduce(op, {}), 0);
  }
}

TEST_F(Dense, NanSpreadsExceptThroughACount) {
  for (const Operator op :
       {Operator::Sum, Operator::Min, Operator::Max, Operator::LInfNorm, Operator::LpNorm}) {
    EXPECT_THAT(reduce(op, {1, NAN, 2}), IsNan());
  }
  EXPECT_EQ(reduce(Operator::L0Norm, {1, NAN, -0.0F}), 2);
}

TEST_F(Dense, VectorLongerThanOnePassOfTheLargestGrid) {
  EXPECT_EQ(reduce(Operator::Sum, std::vector<float>(300'001, 1)), 300'001);
}

TEST_F(Dense, RowSumTallerThanOnePassOfTheLargestGrid) {
  const DeviceArray<double> in(std::vector<double>(70'001, 1));
  EXPECT_THAT(add_row_sum(2, {in.data(), 70'001, 1, 1}, 3, {10}), ElementsAre(140'032));
}

TEST_F(Dense, RowSumIgnoresTheOldOutputIfBetaIsZero) {
  const DeviceArray<double> in(std::vector<double>{1, 2, NAN, 3, 4});
  EXPECT_THAT(add_row_sum(1, {in.data(), 2, 2, 3}, 0, {NAN, INFINITY}), ElementsAre(4, 6));
  EXPECT_THAT(add_row_sum(1, {in.data(), 0, 2, 3}, 2, {5, 6}), ElementsAre(10, 12));
}

TEST_F(Dense, RowSumReachesOffsetsOfTwoToThe31) {
  constexpr size_t kStride = size_t{1} << 30;
  const DeviceArray<double> in(2 * kStride + 1);
  for (size_t row = 0; row < 3; ++row) {
    const double value = 1 << row;
    ASSERT_EQ(cudaMemcpy(in.data() + row * kStride, &value, sizeof value, cudaMemcpyHostToDevice),
              cudaSuccess);
  }
  EXPECT_THAT(add_row_sum(1, {in.data(), 3, 1, kStride}, 0, {0}), ElementsAre(7));
}

TEST_F(Dense, GroupsLeaveThePaddingOfTheOutputAlone) {
  const DeviceArray<float> in(std::vector<float>{3, 4, 5, 12, 8, 15, 0, 1}), out(std::vector<float>(5, -1));
  ASSERT_EQ(
      dense::reduce_groups<float>({Operator::L2Norm}, {in.data(), 2, 4, 4}, {out.data(), 2, 2, 3}, nullptr),
      cudaSuccess);
  EXPECT_THAT(out.values(), ElementsAre(5, 13, -1, 17, 1));
}

TEST_F(Dense, ArgMaxPrefersNanThenTheFirstOfEquals) {
  std::vector<float> row(700, -INFINITY);
  EXPECT_EQ(arg_max(row), 0);
  row[600] = row[250] = 0;
  row[130] = -0.0F;
  EXPECT_EQ(arg_max(row), 130);
  row[650] = row[690] = NAN;
  EXPECT_EQ(arg_max(row), 650);
  EXPECT_EQ(arg_max({}), -1);
}

TEST_F(Dense, SoftmaxHandlesHugeAndSpecialValues) {
  EXPECT_THAT(softmax({1e30F, -INFINITY, 1e30F}), ElementsAre(FloatEq(0.5), 0, FloatEq(0.5)));
  EXPECT_THAT(softmax({1, NAN}), Each(IsNan()));
  EXPECT_THAT(softmax({1, INFINITY}), Each(IsNan()));
  EXPECT_THAT(softmax({-INFINITY, -INFINITY}), Each(IsNan()));
}

TEST_F(Dense, BadArgumentsAreRefusedBeforeAnyLaunch) {
  const dense::Reduction<float> sum = {Operator::Sum};
  EXPECT_EQ(dense::reduce_rows<float>(sum, {nullptr, 2, 3, 2}, nullptr, nullptr), cudaErrorInvalidValue);
  EXPECT_EQ(dense::reduce_columns<float>(sum, {nullptr, -1, 3, 3}, nullptr, nullptr), cudaErrorInvalidValue);
  EXPECT_EQ(dense::reduce_groups<float>(sum, {nullptr, 1, 5, 5}, {nullptr, 1, 2, 2}, nullptr),
            cudaErrorInvalidValue);
  EXPECT_EQ(dense::reduce_rows<float>({Operator::LpNorm, 0}, {nullptr, 1, 1, 1}, nullptr, nullptr),
            cudaErrorInvalidValue);
  EXPECT_EQ(dense::softmax<float>({nullptr, 1, 2, 2}, {nullptr, 2, 1, 1}, nullptr), cudaErrorInvalidValue);
}

}  // namespace
}  // namespace families
