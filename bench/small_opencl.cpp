// The `small` workload of workloads.cu in OpenCL, for Oclgrind. The kernel is compiled before the clock
// starts.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <vector>

namespace {

constexpr int kRows = 64;
constexpr int kColumns = 16;
constexpr size_t kThreadsPerGroup = 256;
constexpr int kCases = 10;

constexpr const char* kSource = R"(
kernel void column_sums(global const float* matrix, global float* sums, int rows, int stride) {
  local float partial[256];
  const uint thread = get_local_id(0);
  float total = 0;
  for (int row = thread; row < rows; row += get_local_size(0)) total += matrix[get_group_id(0) + row * stride];
  partial[thread] = total;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int step = 128; step > 0; step >>= 1) {
    if (thread < step) partial[thread] += partial[thread + step];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (thread == 0) sums[get_group_id(0)] = partial[0];
})";

void require(bool holds, const char* what) {
  if (holds) return;
  std::fprintf(stderr, "FAILED: %s\n", what);
  std::exit(1);
}

template <class T>
void set_argument(cl_kernel kernel, cl_uint index, const T& value) {
  require(clSetKernelArg(kernel, index, sizeof(T), static_cast<const void*>(&value)) == CL_SUCCESS,
          "argument");
}

void run_case(cl_context context, cl_command_queue queue, cl_kernel kernel, float value) {
  std::vector<float> values(size_t{kRows} * kColumns, value);
  std::vector<float> results(kColumns);
  cl_mem matrix =
      clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, values.size() * sizeof(float), values.data(), nullptr);
  cl_mem sums = clCreateBuffer(context, CL_MEM_WRITE_ONLY, results.size() * sizeof(float), nullptr, nullptr);
  set_argument(kernel, 0, matrix);
  set_argument(kernel, 1, sums);
  set_argument(kernel, 2, kRows);
  set_argument(kernel, 3, kColumns);
  const size_t threads = kColumns * kThreadsPerGroup;
  clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &threads, &kThreadsPerGroup, 0, nullptr, nullptr);
  clEnqueueReadBuffer(queue, sums, CL_TRUE, 0, results.size() * sizeof(float), results.data(), 0, nullptr,
                      nullptr);
  require(results == std::vector<float>(kColumns, kRows * value), "small result");
  clReleaseMemObject(sums);
  clReleaseMemObject(matrix);
}

}  // namespace

int main() {
  cl_platform_id platform = nullptr;
  cl_device_id device = nullptr;
  require(clGetPlatformIDs(1, &platform, nullptr) == CL_SUCCESS, "platform");
  require(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr) == CL_SUCCESS, "device");
  cl_context context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, nullptr);
  const char* source = kSource;
  cl_program program = clCreateProgramWithSource(context, 1, &source, nullptr, nullptr);
  require(clBuildProgram(program, 1, &device, "", nullptr, nullptr) == CL_SUCCESS, "build");
  cl_kernel kernel = clCreateKernel(program, "column_sums", nullptr);

  const auto start = std::chrono::steady_clock::now();
  for (int done = 0; done < kCases; ++done) run_case(context, queue, kernel, static_cast<float>(done + 1));
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  std::printf("small %.2f cases/s\n", kCases / elapsed.count());
}
