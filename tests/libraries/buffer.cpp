#include "libraries/buffer.hpp"

#include <cuda_bf16.h>
#include <cuda_fp16.h>

namespace libraries {
namespace {

/// Calls `visit` with a value of the type of a real or imaginary part.
template <class Visit>
void with_part(cudaDataType type, Visit visit) {
  switch (type) {
    case CUDA_R_16F: return visit(__half());
    case CUDA_R_16BF: return visit(__nv_bfloat16());
    case CUDA_R_8I: return visit(int8_t{});
    case CUDA_R_32I: return visit(int32_t{});
    case CUDA_R_64I: return visit(int64_t{});
    case CUDA_R_64F:
    case CUDA_C_64F: return visit(double{});
    default: return visit(float{});
  }
}

size_t size_of(cudaDataType type) {
  size_t size = 0;
  with_part(type, [&](auto part) { size = sizeof part * (is_complex(type) ? 2 : 1); });
  return size;
}

}  // namespace

bool is_complex(cudaDataType type) { return type == CUDA_C_32F || type == CUDA_C_64F; }

Numbers pattern(cudaDataType type, int count, int seed) {
  Numbers numbers(count);
  for (int i = 0; i < count; ++i)
    numbers[i] = Number((i * i + seed * i + seed) % 11 % 7 - 3, is_complex(type) ? (i + seed) % 5 - 2 : 0);
  return numbers;
}

Buffer::Buffer(cudaDataType type, size_t count, Place place) : type_(type), count_(count) {
  void* bytes = nullptr;
  if (place == Place::Host) {
    bytes_.reset(std::calloc(count, size_of(type)), std::free);
    return;
  }
  EXPECT_OK(cudaMalloc(&bytes, count * size_of(type)));
  bytes_.reset(bytes, cudaFree);
}

Buffer::Buffer(cudaDataType type, const Numbers& numbers, Place place) : Buffer(type, numbers.size(), place) {
  with_part(type, [&]<class Part>(Part) {
    std::vector<Part> parts;
    for (const Number number : numbers) {
      parts.push_back(static_cast<Part>(static_cast<float>(number.real())));
      if (is_complex(type)) parts.push_back(static_cast<Part>(static_cast<float>(number.imag())));
    }
    EXPECT_OK(cudaMemcpy(data(), parts.data(), parts.size() * sizeof(Part), cudaMemcpyDefault));
  });
  EXPECT_OK(cudaDeviceSynchronize());
}

void* Buffer::data(size_t first) const { return static_cast<char*>(bytes_.get()) + first * size_of(type_); }

Numbers Buffer::numbers() const {
  Numbers numbers(count_);
  EXPECT_OK(cudaDeviceSynchronize());
  with_part(type_, [&]<class Part>(Part) {
    std::vector<Part> parts(count_ * size_of(type_) / sizeof(Part));
    EXPECT_OK(cudaMemcpy(parts.data(), data(), parts.size() * sizeof(Part), cudaMemcpyDefault));
    const auto at = [&](size_t i) { return static_cast<float>(parts[i]); };
    for (size_t i = 0; i < count_; ++i)
      numbers[i] = is_complex(type_) ? Number(at(2 * i), at(2 * i + 1)) : Number(at(i));
  });
  return numbers;
}

Number View::at(int row, int column) const {
  const Number stored = operation == kN ? first[row + column * leading] : first[column + row * leading];
  return operation == kC ? std::conj(stored) : stored;
}

void multiply(int m, int n, int k, Number alpha, View a, View b, Number beta, Number* c, int ldc) {
  for (int i = 0; i < m; ++i) {
    for (int j = 0; j < n; ++j) {
      Number sum = 0;
      for (int l = 0; l < k; ++l) sum += a.at(i, l) * b.at(l, j);
      c[i + j * ldc] = alpha * sum + beta * c[i + j * ldc];
    }
  }
}

WithBlas::WithBlas() {
  EXPECT_OK(cublasCreate(&blas));
  EXPECT_OK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
}

WithBlas::~WithBlas() {
  cublasDestroy(blas);
  cudaStreamDestroy(stream);
}

}  // namespace libraries
