#pragma once

#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <gmock/gmock.h>

#include <complex>
#include <memory>
#include <vector>

/// These tests use NVIDIA's headers and libraries alone, so one program runs on a card and under `warpfuzz
/// run`. Their numbers are small integers, whose sums and products are exact in every type.
namespace libraries {

using Number = std::complex<double>;
using Numbers = std::vector<Number>;

inline constexpr cublasOperation_t kN = CUBLAS_OP_N;
inline constexpr cublasOperation_t kT = CUBLAS_OP_T;
inline constexpr cublasOperation_t kC = CUBLAS_OP_C;
inline constexpr float kOne = 1;
inline constexpr float kZero = 0;

bool is_complex(cudaDataType type);
/// Integers from -3 to 3, with imaginary parts if the type has them.
Numbers pattern(cudaDataType type, int count, int seed);

/// Numbers in some type, on the device or the host. It converts to a pointer of any type.
class Buffer {
 public:
  enum class Place : uint8_t { Device, Host };

  Buffer(cudaDataType type, const Numbers& numbers, Place place = Place::Device);
  /// Nothing has written its elements.
  static Buffer unset(cudaDataType type, size_t count) { return {type, count, Place::Device}; }
  static Buffer scalar(cudaDataType type, Number number) { return {type, Numbers{number}, Place::Host}; }

  template <class T>
  operator T*() const {
    return static_cast<T*>(data());
  }
  void* data(size_t first = 0) const;
  Numbers numbers() const;

 private:
  Buffer(cudaDataType type, size_t count, Place place);

  cudaDataType type_;
  size_t count_;
  std::shared_ptr<void> bytes_;
};

inline Buffer floats(const Numbers& numbers) { return {CUDA_R_32F, numbers}; }
inline Buffer integers(const Numbers& numbers) { return {CUDA_R_32I, numbers}; }

/// A column-major matrix as a routine is to take it.
struct View {
  const Number* first;
  int leading;
  cublasOperation_t operation = kN;

  Number at(int row, int column) const;
};

/// Sets the `m` by `n` matrix `c` to `alpha * a * b + beta * c`.
void multiply(int m, int n, int k, Number alpha, View a, View b, Number beta, Number* c, int ldc);

class WithBlas : public testing::Test {
 protected:
  WithBlas();
  ~WithBlas() override;

  cublasHandle_t blas = nullptr;
  cudaStream_t stream = nullptr;  ///< It is non-blocking, and not yet the handle's.
};

}  // namespace libraries

/// Success is zero in all of the libraries.
#define EXPECT_OK(call) EXPECT_EQ(static_cast<int>(call), 0)
