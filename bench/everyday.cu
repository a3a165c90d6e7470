// Eight kernels of the kinds that people test every day, at the sizes of their unit tests. Each line of
// output gives the kernel's seconds, and their ratio to those of a scalar loop that does the same job on the
// host. The last line is the geometric mean. Name kernels as arguments to run only those.
#include <cuda_fp16.h>
#include <mma.h>
#include <cub/device/device_radix_sort.cuh>

#include "timing.cuh"

static void host_product(const std::vector<float>& a, const std::vector<float>& b, std::vector<float>& c,
                         int n) {
  std::fill(c.begin(), c.end(), 0.0f);
  for (int i = 0; i < n; ++i)
    for (int k = 0; k < n; ++k)
      for (int j = 0; j < n; ++j) c[i * n + j] += a[i * n + k] * b[k * n + j];
}

__global__ void tiled_product(const float* a, const float* b, float* c, int n) {
  __shared__ float as[16][16], bs[16][16];
  const int x = threadIdx.x, y = threadIdx.y, row = blockIdx.y * 16 + y, col = blockIdx.x * 16 + x;
  float sum = 0;
  for (int start = 0; start < n; start += 16) {
    as[y][x] = a[row * n + start + x];
    bs[y][x] = b[(start + y) * n + col];
    __syncthreads();
    for (int k = 0; k < 16; ++k) sum += as[y][k] * bs[k][x];
    __syncthreads();
  }
  c[row * n + col] = sum;
}
static Times sgemm() {
  const int n = 256;
  const auto a = small_whole_numbers(n * n), b = small_whole_numbers(n * n);
  std::vector<float> c(n * n);
  Device<float> da(a), db(b), dc(c.size());
  const Times times = time_both(
      dc, [&] { tiled_product<<<dim3(n / 16, n / 16), dim3(16, 16)>>>(da.data, db.data, dc.data, n); },
      [&] { host_product(a, b, c, n); });
  require(dc.download() == c, "sgemm result");
  return times;
}

__global__ void tensor_product(const __half* a, const __half* b, float* c, int n) {
  using namespace nvcuda::wmma;
  __shared__ __align__(32) __half as[32][40], bs[32][40];
  const int warp = threadIdx.x / 32, row = threadIdx.x / 4, part = threadIdx.x % 4 * 8;
  fragment<accumulator, 16, 16, 16, float> sum;
  fill_fragment(sum, 0.0f);
  for (int start = 0; start < n; start += 32) {
    *(uint4*)&as[row][part] = *(const uint4*)&a[(blockIdx.y * 32 + row) * n + start + part];
    *(uint4*)&bs[row][part] = *(const uint4*)&b[(start + row) * n + blockIdx.x * 32 + part];
    __syncthreads();
    for (int k = 0; k < 32; k += 16) {
      fragment<matrix_a, 16, 16, 16, __half, row_major> left;
      fragment<matrix_b, 16, 16, 16, __half, row_major> right;
      load_matrix_sync(left, &as[warp / 2 * 16][k], 40);
      load_matrix_sync(right, &bs[k][warp % 2 * 16], 40);
      mma_sync(sum, left, right, sum);
    }
    __syncthreads();
  }
  store_matrix_sync(&c[(blockIdx.y * 32 + warp / 2 * 16) * n + blockIdx.x * 32 + warp % 2 * 16], sum, n,
                    mem_row_major);
}
static Times hgemm() {
  const int n = 256;
  const auto a = small_whole_numbers(n * n), b = small_whole_numbers(n * n);
  std::vector<float> c(n * n);
  Device<__half> da(std::vector<__half>(a.begin(), a.end())), db(std::vector<__half>(b.begin(), b.end()));
  Device<float> dc(c.size());
  const Times times = time_both(
      dc, [&] { tensor_product<<<dim3(n / 32, n / 32), 128>>>(da.data, db.data, dc.data, n); },
      [&] { host_product(a, b, c, n); });
  require(dc.download() == c, "hgemm result");
  return times;
}

constexpr int kHead = 64;
__global__ void online_attention(const float* q, const float* k, const float* v, float* out, int length) {
  __shared__ float keys[32][kHead + 1], values[32][kHead + 1], queries[4][kHead];
  const int lane = threadIdx.x % 32, warp = threadIdx.x / 32, row = blockIdx.x * 4 + warp;
  for (int d = lane; d < kHead; d += 32) queries[warp][d] = q[row * kHead + d];
  float most = -INFINITY, total = 0, low = 0, high = 0;
  for (int start = 0; start < length; start += 32) {
    for (int i = threadIdx.x; i < 32 * kHead; i += blockDim.x) {
      keys[i / kHead][i % kHead] = k[start * kHead + i];
      values[i / kHead][i % kHead] = v[start * kHead + i];
    }
    __syncthreads();
    float score = 0;
    for (int d = 0; d < kHead; ++d) score += queries[warp][d] * keys[lane][d];
    float top = score *= 0.125f;
    for (int step = 16; step; step /= 2) top = fmaxf(top, __shfl_xor_sync(~0u, top, step));
    top = fmaxf(top, most);
    const float weight = __expf(score - top), scale = __expf(most - top);
    most = top, total *= scale, low *= scale, high *= scale;
    for (int j = 0; j < 32; ++j) {
      const float w = __shfl_sync(~0u, weight, j);
      total += w, low += w * values[j][lane], high += w * values[j][lane + 32];
    }
    __syncthreads();
  }
  out[row * kHead + lane] = low / total;
  out[row * kHead + lane + 32] = high / total;
}
static Times attention() {
  const int length = 256;
  const auto q = small_whole_numbers(length * kHead), k = small_whole_numbers(q.size()),
             v = small_whole_numbers(q.size());
  std::vector<float> out(q.size()), scores(length);
  Device<float> dq(q), dk(k), dv(v), dout(out.size());
  const Times times = time_both(
      dout, [&] { online_attention<<<length / 4, 128>>>(dq.data, dk.data, dv.data, dout.data, length); },
      [&] {
        std::fill(out.begin(), out.end(), 0.0f);
        for (int i = 0; i < length; ++i) {
          for (int j = 0; j < length; ++j) {
            float score = 0;
            for (int d = 0; d < kHead; ++d) score += q[i * kHead + d] * k[j * kHead + d];
            scores[j] = score * 0.125f;
          }
          const float most = *std::max_element(scores.begin(), scores.end());
          float total = 0;
          for (float& score : scores) total += score = std::exp(score - most);
          for (int j = 0; j < length; ++j)
            for (int d = 0; d < kHead; ++d) out[i * kHead + d] += scores[j] / total * v[j * kHead + d];
        }
      });
  require(close(dout.download(), out), "attention result");
  return times;
}

__global__ void rms_norm(const __half* in, __half* out, int cols) {
  __shared__ float partial[8];
  const uint4* row = (const uint4*)(in + size_t(blockIdx.x) * cols);
  float squares = 0;
  for (int i = threadIdx.x; i < cols / 8; i += blockDim.x) {
    const uint4 packed = row[i];
    for (int j = 0; j < 8; ++j) {
      const float x = ((const __half*)&packed)[j];
      squares += x * x;
    }
  }
  for (int step = 16; step; step /= 2) squares += __shfl_down_sync(~0u, squares, step);
  if (threadIdx.x % 32 == 0) partial[threadIdx.x / 32] = squares;
  __syncthreads();
  float total = 0;
  for (const float part : partial) total += part;
  const float scale = rsqrtf(total / cols + 1e-5f);
  for (int i = threadIdx.x; i < cols / 8; i += blockDim.x) {
    uint4 packed = row[i];
    for (int j = 0; j < 8; ++j) ((__half*)&packed)[j] = float(((__half*)&packed)[j]) * scale;
    ((uint4*)(out + size_t(blockIdx.x) * cols))[i] = packed;
  }
}
static Times norm() {
  const int rows = 256, cols = 4096;
  const auto in = small_whole_numbers(rows * cols);
  std::vector<float> out(in.size());
  Device<__half> din(std::vector<__half>(in.begin(), in.end())), dout(in.size());
  const Times times = time_both(
      dout, [&] { rms_norm<<<rows, 256>>>(din.data, dout.data, cols); },
      [&] {
        for (int r = 0; r < rows; ++r) {
          float squares = 0;
          for (int c = 0; c < cols; ++c) squares += in[r * cols + c] * in[r * cols + c];
          const float scale = 1 / std::sqrt(squares / cols + 1e-5f);
          for (int c = 0; c < cols; ++c) out[r * cols + c] = in[r * cols + c] * scale;
        }
      });
  const auto got = dout.download();
  require(close(std::vector<float>(got.begin(), got.end()), out), "norm result");
  return times;
}

__global__ void blur(const float* in, float* out, int n) {
  const int x = blockIdx.x * 16 + threadIdx.x, y = blockIdx.y * 16 + threadIdx.y;
  float sum = 0;
  for (int dy = -1; dy <= 1; ++dy)
    for (int dx = -1; dx <= 1; ++dx) sum += in[min(max(y + dy, 0), n - 1) * n + min(max(x + dx, 0), n - 1)];
  out[y * n + x] = sum;
}
static Times stencil() {
  const int n = 1024;
  const auto in = small_whole_numbers(n * n);
  std::vector<float> out(in.size());
  Device<float> din(in), dout(in.size());
  const Times times = time_both(
      dout, [&] { blur<<<dim3(n / 16, n / 16), dim3(16, 16)>>>(din.data, dout.data, n); },
      [&] {
        for (int y = 0; y < n; ++y)
          for (int x = 0; x < n; ++x) {
            float sum = 0;
            for (int dy = -1; dy <= 1; ++dy)
              for (int dx = -1; dx <= 1; ++dx)
                sum += in[std::clamp(y + dy, 0, n - 1) * n + std::clamp(x + dx, 0, n - 1)];
            out[y * n + x] = sum;
          }
      });
  require(dout.download() == out, "stencil result");
  return times;
}

__global__ void row_products(const int* starts, const int* columns, const float* values, const float* x,
                             float* y, int rows) {
  const int row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= rows) return;
  float sum = 0;
  for (int i = starts[row]; i < starts[row + 1]; ++i) sum += values[i] * x[columns[i]];
  y[row] = sum;
}
static Times spmv() {
  const int rows = 50000;
  std::vector<int> starts{0}, columns;
  for (int r = 0; r < rows; ++r) {
    for (unsigned left = next_random() % 20; left; --left) columns.push_back(next_random() % rows);
    starts.push_back(columns.size());
  }
  const auto values = small_whole_numbers(columns.size()), x = small_whole_numbers(rows);
  std::vector<float> y(rows);
  Device<int> dstarts(starts), dcolumns(columns);
  Device<float> dvalues(values), dx(x), dy(y.size());
  const Times times = time_both(
      dy,
      [&] {
        row_products<<<(rows + 127) / 128, 128>>>(dstarts.data, dcolumns.data, dvalues.data, dx.data, dy.data,
                                                  rows);
      },
      [&] {
        for (int r = 0; r < rows; ++r) {
          float sum = 0;
          for (int i = starts[r]; i < starts[r + 1]; ++i) sum += values[i] * x[columns[i]];
          y[r] = sum;
        }
      });
  require(dy.download() == y, "spmv result");
  return times;
}

__global__ void count_bytes(const unsigned char* bytes, int count, unsigned* bins) {
  __shared__ unsigned local[256];
  local[threadIdx.x] = 0;
  __syncthreads();
  for (int i = blockIdx.x * 256 + threadIdx.x; i < count; i += gridDim.x * 256)
    atomicAdd(&local[bytes[i]], 1);
  __syncthreads();
  atomicAdd(&bins[threadIdx.x], local[threadIdx.x]);
}
static Times histogram() {
  std::vector<unsigned char> bytes(1 << 21);
  for (unsigned char& byte : bytes) byte = next_random();
  std::vector<unsigned> bins(256);
  Device<unsigned char> dbytes(bytes);
  Device<unsigned> dbins(bins.size());
  const Times times = time_both(
      dbins, [&] { count_bytes<<<64, 256>>>(dbytes.data, bytes.size(), dbins.data); },
      [&] {
        std::fill(bins.begin(), bins.end(), 0);
        for (const unsigned char byte : bytes) ++bins[byte];
      });
  require(dbins.download() == bins, "histogram result");
  return times;
}

static Times sort() {
  std::vector<unsigned> keys(200000), sorted, spare(keys.size());
  for (unsigned& key : keys) key = next_random();
  Device<unsigned> in(keys), out(keys.size());
  size_t bytes = 0;
  require(cub::DeviceRadixSort::SortKeys(nullptr, bytes, in.data, out.data, int(keys.size())));
  Device<char> scratch(bytes);
  const Times times = time_both(
      out,
      [&] {
        require(cub::DeviceRadixSort::SortKeys(scratch.data, bytes, in.data, out.data, int(keys.size())));
      },
      [&] {
        sorted = keys;
        for (int shift = 0; shift < 32; shift += 8, sorted.swap(spare)) {
          size_t starts[257] = {};
          for (const unsigned key : sorted) ++starts[(key >> shift & 255) + 1];
          for (int digit = 0; digit < 256; ++digit) starts[digit + 1] += starts[digit];
          for (const unsigned key : sorted) spare[starts[key >> shift & 255]++] = key;
        }
      });
  require(out.download() == sorted, "sort result");
  return times;
}

int main(int argc, char** argv) {
  return print_table(argc, argv,
                     {{"sgemm", sgemm},
                      {"hgemm", hgemm},
                      {"attention", attention},
                      {"norm", norm},
                      {"stencil", stencil},
                      {"spmv", spmv},
                      {"histogram", histogram},
                      {"sort", sort}});
}
