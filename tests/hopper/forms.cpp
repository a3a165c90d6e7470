// Usage: hopper_forms FAMILY [FOLDER]
// Prints a digest of what each form of a family computes. With a folder, it also writes the results there.
#include "hopper/forms.hpp"

#include <fmt/core.h>

#include <array>
#include <cstring>
#include <fstream>
#include <map>
#include <random>
#include <stdexcept>

namespace forms {
namespace {

// The results are held to a recording, so the data must be the same in every run.
// NOLINTNEXTLINE(bugprone-throwing-static-initialization,cert-msc32-c,cert-msc51-cpp)
std::mt19937_64 generator;
const char* folder = nullptr;

constexpr std::string_view kHeader = R"(
.version 8.4
.target sm_90a
.address_size 64
.extern .shared .align 1024 .b8 memory[];
.entry form(.param .align 64 .b8 tensor[128], .param .u64 in, .param .u64 out, .param .align 8 .b8 words[64])
)";
constexpr std::string_view kStart = R"(
{
  .reg .b32 %t, %s, %bar, %r<16>, %c<128>;
  .reg .b64 %in, %out, %map, %d<8>;
  .reg .pred %first, %done, %p;
  ld.param.u64 %in, [in];
  ld.param.u64 %out, [out];
  mov.u64 %map, tensor;
  cvta.param.u64 %map, %map;
  mov.u32 %t, %tid.x;
  mov.u32 %s, memory;
  add.u32 %bar, %s, 40960;
  setp.eq.u32 %first, %t, 0;
  setp.eq.u32 %done, %t, %t;
  mul.lo.u32 %r0, %t, 16;
fill:
  cvt.u64.u32 %d0, %r0;
  add.u64 %d0, %d0, %in;
  ld.global.v4.b32 {%r1, %r2, %r3, %r4}, [%d0];
  add.u32 %r5, %s, %r0;
  st.shared.v4.b32 [%r5], {%r1, %r2, %r3, %r4};
  add.u32 %r0, %r0, 2048;
  setp.lt.u32 %p, %r0, 40960;
  @%p bra fill;
  @%first mbarrier.init.shared.b64 [%bar], 1;
  fence.proxy.async;
  bar.sync 0;
)";

struct FloatFormat {
  uint32_t exponent_bits;
  uint32_t fraction_bits;
};

}  // namespace

void require(CUresult result) {
  if (result != CUDA_SUCCESS)
    throw std::runtime_error(fmt::format("CUDA error {}", static_cast<int>(result)));
}

Bytes random_elements(std::string_view type, size_t bytes, bool wild) {
  static const std::map<std::string_view, FloatFormat> kFloats = {
      {"f16", {5, 10}},  {"bf16", {8, 7}}, {"tf32", {8, 23}}, {"f32", {8, 23}},
      {"f64", {11, 52}}, {"e4m3", {4, 3}}, {"e5m2", {5, 2}}};
  const auto format = kFloats.find(type);
  const bool is_tame = format != kFloats.end() && !wild;
  const size_t size = is_tame ? (format->second.exponent_bits + format->second.fraction_bits + 1) / 8 : 8;
  Bytes data(bytes);
  for (size_t at = 0; at < bytes; at += size) {
    uint64_t bits = generator();
    if (is_tame) {
      const auto [exponent_bits, fraction_bits] = format->second;
      const uint64_t field = (uint64_t{1} << exponent_bits) - 1;
      bits = (bits & ~(field << fraction_bits)) | (field / 2 - 4 + generator() % 8) << fraction_bits;
    }
    std::memcpy(&data[at], &bits, size);
  }
  return data;
}

Buffer::Buffer(const Bytes& contents) : size_(contents.size()) {
  require(cuMemAlloc(&address_, size_));
  require(cuMemcpyHtoD(address_, contents.data(), size_));
}

Bytes Buffer::download() const {
  Bytes contents(size_);
  require(cuMemcpyDtoH(contents.data(), address_, size_));
  return contents;
}

void Kernel::run(const Buffer& in, const Buffer& out) const {
  static std::map<std::string, CUfunction> loaded;
  const std::string text = fmt::format("{}{}{}{}\n  ret;\n}}\n", kHeader, directives, kStart, body);
  CUfunction& function = loaded[text];
  if (function == nullptr) {
    CUmodule module = nullptr;
    require(cuModuleLoadData(&module, text.c_str()));
    require(cuModuleGetFunction(&function, module, "form"));
  }
  CUtensorMap tensor = map;
  std::array addresses = {in.address(), out.address()};
  std::vector<uint64_t> all_words = words;
  all_words.resize(8);
  std::array<void*, 4> arguments = {&tensor, addresses.data(), &addresses[1], all_words.data()};
  require(cuLaunchKernel(function, grid_x, grid_y, grid_z, kThreads, 1, 1, kSharedBytes + 8, nullptr,
                         arguments.data(), nullptr));
  require(cuCtxSynchronize());
}

void record(const std::string& name, const Bytes& results) {
  uint64_t digest = 0xcbf29ce484222325;
  for (const uint8_t byte : results) digest = (digest ^ byte) * 0x100000001b3;
  fmt::print("{} {:016x}\n", name, digest);
  if (folder != nullptr) {
    std::ofstream(fmt::format("{}/{}", folder, name), std::ios::binary)
        .write(reinterpret_cast<const char*>(results.data()), static_cast<std::streamsize>(results.size()));
  }
  generator = decltype(generator)(std::mt19937_64::default_seed);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
}

}  // namespace forms

int main(int count, char** arguments) try {
  const std::map<std::string_view, void (*)()> families = {{"products", forms::run_products},
                                                           {"tensor_copies", forms::run_tensor_copies},
                                                           {"reductions", forms::run_reductions},
                                                           {"clusters", forms::run_clusters}};
  if (count > 2) forms::folder = arguments[2];
  CUcontext context = nullptr;
  forms::require(cuInit(0));
  forms::require(cuDevicePrimaryCtxRetain(&context, 0));
  forms::require(cuCtxSetCurrent(context));
  families.at(count > 1 ? arguments[1] : "")();
  return 0;
} catch (const std::exception& error) {
  std::puts(error.what());
  return 1;
}
