// These helpers are the same in every reproducer. What happens is in main(), below them.
#include <cuda.h>
#include <cuda_runtime.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <string>
#include <vector>

/// The errors that a kernel causes end the program with 1, and all others with 2.
inline void check(int status, const char* what) {
  if (status == 0) return;
  const bool is_fault = status >= cudaErrorIllegalAddress && status <= cudaErrorLaunchFailure &&
                        status != cudaErrorLaunchOutOfResources;
  std::printf("%s: %s gave %s (%d)\n", is_fault ? "FAILED" : "cannot run", what,
              cudaGetErrorName(static_cast<cudaError_t>(status)), status);
  std::exit(is_fault ? 1 : 2);
}

/// The runtime finds the driver's functions, so that nothing more need be linked.
inline void* driver_function(const char* name) {
  void* function = nullptr;
  check(cudaFree(nullptr), "starting CUDA");
#if CUDART_VERSION >= 12050
  check(cudaGetDriverEntryPointByVersion(name, &function, 12000, cudaEnableDefault), name);
#else
  check(cudaGetDriverEntryPoint(name, &function, cudaEnableDefault), name);
#endif
  check(function == nullptr ? cudaErrorNotSupported : cudaSuccess, name);
  return function;
}
#define DRIVER(name, ...) check(reinterpret_cast<decltype(&name)>(driver_function(#name))(__VA_ARGS__), #name)
#define RUNTIME(name, ...) check(name(__VA_ARGS__), #name)

struct Bytes {
  Bytes() = default;
  template <class T>
  Bytes(const T& value) : text(reinterpret_cast<const char*>(&value), sizeof value) {}

  /// Overwrites some of them, as with a pointer.
  Bytes& put(size_t offset, const Bytes& part) {
    text.replace(offset, part.text.size(), part.text);
    return *this;
  }

  std::string text;
};

template <class T>
Bytes values(const std::vector<T>& list) {
  Bytes bytes;
  bytes.text.assign(reinterpret_cast<const char*>(list.data()), list.size() * sizeof(T));
  return bytes;
}

inline Bytes zeros(size_t size) { return values(std::vector<char>(size)); }

/// Reads a file that lies in the working folder, or beside the program.
inline Bytes file(const char* name) {
  std::ifstream in(name, std::ios::binary);
  if (!in) in.open(std::filesystem::read_symlink("/proc/self/exe").replace_filename(name), std::ios::binary);
  check(in ? cudaSuccess : cudaErrorFileNotFound, name);
  Bytes bytes;
  bytes.text.assign(std::istreambuf_iterator<char>(in), {});
  return bytes;
}

inline CUtensorMap tensor_map(char* address, CUtensorMapDataType type, std::vector<cuuint64_t> sizes,
                              std::vector<cuuint64_t> strides, std::vector<cuuint32_t> box,
                              std::vector<cuuint32_t> steps, int interleave, int swizzle, int fill) {
  CUtensorMap map;
  strides.push_back(0);
  DRIVER(cuTensorMapEncodeTiled, &map, type, sizes.size(), address, sizes.data(), strides.data(), box.data(),
         steps.data(), CUtensorMapInterleave(interleave), CUtensorMapSwizzle(swizzle),
         CU_TENSOR_MAP_L2_PROMOTION_NONE, CUtensorMapFloatOOBfill(fill));
  return map;
}

/// A driver refuses PTX of a later version than its own, though it seldom holds anything new.
inline void lower_version(std::string& ptx) {
  int driver = 0;
  RUNTIME(cudaDriverGetVersion, &driver);
  const int known = (driver / 1000 - 4) * 10 + std::min(driver % 1000 / 10, 9) -
                    (driver >= 12060 && driver < 13000 ? 1 : 0);
  const std::string version = std::to_string(known / 10) + "." + std::to_string(known % 10);
  const size_t at = ptx.find(".version ") + std::strlen(".version ");
  if (driver != 0 && std::stod(ptx.substr(at, 4)) > std::stod(version))
    ptx.replace(at, ptx.find('\n', at) - at, version);
}

inline CUmodule load(std::vector<std::string> units) {
  for (std::string& unit : units) lower_version(unit);
  CUjit_option lines = CU_JIT_GENERATE_LINE_INFO;
  void* yes = reinterpret_cast<void*>(1);
  void* image = units.front().data();
  if (units.size() > 1) {
    CUlinkState link;
    size_t size = 0;
    DRIVER(cuLinkCreate, 1, &lines, &yes, &link);
    for (std::string& unit : units)
      DRIVER(cuLinkAddData, link, CU_JIT_INPUT_PTX, unit.data(), unit.size() + 1, "unit", 0, nullptr,
             nullptr);
    DRIVER(cuLinkComplete, link, &image, &size);
  }
  CUmodule module;
  DRIVER(cuModuleLoadDataEx, &module, image, 1, &lines, &yes);
  return module;
}

inline CUfunction kernel(CUmodule module, const char* symbol) {
  CUfunction function;
  DRIVER(cuModuleGetFunction, &function, module, symbol);
  return function;
}

inline char* variable(CUmodule module, const char* symbol) {
  CUdeviceptr address;
  size_t size = 0;
  DRIVER(cuModuleGetGlobal, &address, &size, module, symbol);
  return reinterpret_cast<char*>(address);
}

inline char* allocate(size_t size) {
  char* address = nullptr;
  RUNTIME(cudaMalloc, &address, size);
  return address;
}

inline cudaStream_t new_stream() {
  cudaStream_t stream;
  RUNTIME(cudaStreamCreateWithFlags, &stream, cudaStreamNonBlocking);
  return stream;
}

inline cudaEvent_t record(cudaStream_t stream) {
  cudaEvent_t event;
  RUNTIME(cudaEventCreateWithFlags, &event, cudaEventDisableTiming);
  RUNTIME(cudaEventRecord, event, stream);
  return event;
}

/// There are `height` rows of `width` bytes, which start `pitch` bytes apart.
struct Rows {
  char* first;
  size_t width;
  size_t height = 1;
  size_t pitch = 0;
};

inline void copy(Rows to, Rows from, cudaStream_t stream = nullptr) {
  for (size_t row = 0; row < to.height; ++row)
    RUNTIME(cudaMemcpyAsync, to.first + row * to.pitch, from.first + row * from.pitch, to.width,
            cudaMemcpyDefault, stream);
}

inline void upload(Rows to, Bytes bytes, cudaStream_t stream = nullptr) {
  copy(to, {bytes.text.data(), to.width, to.height, to.width}, stream);
}

inline Bytes download(Rows from, cudaStream_t stream = nullptr) {
  Bytes bytes;
  bytes.text.resize(from.width * from.height);
  copy({bytes.text.data(), from.width, from.height, from.width}, from, stream);
  RUNTIME(cudaStreamSynchronize, stream);
  return bytes;
}

/// Writes `period` again and again along each row.
inline void fill(Rows to, const Bytes& period, cudaStream_t stream = nullptr) {
  for (char* row = to.first; to.height-- > 0; row += to.pitch) {
    size_t done = std::min(period.text.size(), to.width);
    upload({row, done}, period, stream);
    for (; done < to.width; done *= 2)
      copy({row + done, std::min(done, to.width - done)}, {row, done}, stream);
  }
}

struct Shape {
  dim3 grid;
  dim3 block;
  unsigned shared_bytes = 0;
  dim3 cluster = {0, 0, 0};
  bool is_cooperative = false;
  bool is_dependent = false;
};

inline void launch(CUfunction function, Shape shape, std::vector<Bytes> arguments,
                   cudaStream_t stream = nullptr) {
  std::vector<CUlaunchAttribute> attributes;
  const auto add = [&](CUlaunchAttributeID id) -> auto& {
    return attributes.emplace_back(CUlaunchAttribute{id}).value;
  };
  if (shape.cluster.x != 0) {
    add(CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION).clusterDim = {shape.cluster.x, shape.cluster.y,
                                                             shape.cluster.z};
    DRIVER(cuFuncSetAttribute, function, CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1);
  }
  if (shape.is_cooperative) add(CU_LAUNCH_ATTRIBUTE_COOPERATIVE).cooperative = 1;
  if (shape.is_dependent)
    add(CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION).programmaticStreamSerializationAllowed = 1;
  DRIVER(cuFuncSetAttribute, function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, shape.shared_bytes);
  std::vector<void*> pointers;
  for (Bytes& argument : arguments) pointers.push_back(argument.text.data());
  const CUlaunchConfig config = {shape.grid.x,       shape.grid.y,
                                 shape.grid.z,       shape.block.x,
                                 shape.block.y,      shape.block.z,
                                 shape.shared_bytes, stream,
                                 attributes.data(),  static_cast<unsigned>(attributes.size())};
  DRIVER(cuLaunchKernelEx, &config, function, pointers.data(), nullptr);
}

/// Says whether the element at that offset is wrong.
template <class T>
bool differs(const Bytes& bytes, size_t offset, long double expected, long double bound) {
  T value;
  std::memcpy(&value, &bytes.text[offset], sizeof value);
  const long double actual = value;
  const int digits = sizeof(T) == 8 ? 20 : 10;
  std::printf("expected %.*Lg +/- %Lg, got %.*Lg\n", digits, expected, bound, digits, actual);
  return !(actual == expected || std::fabs(actual - expected) <= bound ||
           (std::isnan(actual) && std::isnan(expected)));
}

/// Says whether the bytes at that offset are the ones that were found wrong.
inline bool repeats(const Bytes& bytes, size_t offset, const Bytes& wrong) {
  const bool is_same = bytes.text.compare(offset, wrong.text.size(), wrong.text) == 0;
  std::printf("%zu bytes are %s on the emulator\n", wrong.text.size(),
              is_same ? "as they were" : "not what they were");
  return is_same;
}

inline int finish(bool has_failed, const char* failure, const char* otherwise) {
  RUNTIME(cudaDeviceSynchronize);
  std::printf("%s%s\n", has_failed ? "FAILED: " : "", has_failed ? failure : otherwise);
  return has_failed ? 1 : 0;
}
