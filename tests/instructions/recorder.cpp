// Runs the forms of some tables on a GPU of compute capability 9.0, and writes down what it gives.

#include <dlfcn.h>
#include <fmt/core.h>

#include <array>
#include <fstream>
#include <stdexcept>

#include "instructions/recording.hpp"

namespace warpfuzz::testing {
namespace {

/// The few calls of the CUDA driver that this needs, loaded at run time so that it builds anywhere.
class Gpu {
 public:
  Gpu() : driver_(dlopen("libcuda.so.1", RTLD_NOW)) {
    if (driver_ == nullptr) throw std::runtime_error(fmt::format("there is no CUDA driver: {}", dlerror()));
    void* context = nullptr;
    call("cuInit", 0U);
    call("cuDevicePrimaryCtxRetain", &context, 0);
    call("cuCtxSetCurrent", context);
    for (uint64_t& buffer : buffers_) call("cuMemAlloc_v2", &buffer, kBufferBytes);
  }

  std::string description() const {
    std::array<char, 256> name{};
    int version = 0;
    call("cuDeviceGetName", name.data(), static_cast<int>(name.size()), 0);
    call("cuDriverGetVersion", &version);
    return fmt::format("{}, with a driver for CUDA {}.{}", name.data(), version / 1000, version % 1000 / 10);
  }

  void load(const std::string& ptx) { call("cuModuleLoadData", &module_, ptx.c_str()); }

  std::vector<uint64_t> run(const Form& form, size_t index) {
    auto& [inputs, results, scratch] = buffers_;
    const std::vector<uint64_t> given = input_words(form);
    std::vector<uint64_t> words(form.results.size() * form.cases());
    std::array<void*, 3> arguments = {&inputs, &results, &scratch};
    void* kernel = nullptr;
    call("cuModuleGetFunction", &kernel, module_, kernel_name(index).c_str());
    call("cuMemcpyHtoD_v2", inputs, given.data(), 8 * given.size());
    call("cuMemsetD32_v2", results, 0U, 2 * words.size());
    call("cuLaunchKernel", kernel, static_cast<uint32_t>(form.cases() / kThreadsPerBlock), 1U, 1U,
         kThreadsPerBlock, 1U, 1U, 0U, static_cast<void*>(nullptr), arguments.data(),
         static_cast<void**>(nullptr));
    call("cuMemcpyDtoH_v2", words.data(), results, 8 * words.size());
    return words;
  }

 private:
  static constexpr size_t kBufferBytes = 1 << 20;

  template <class... Arguments>
  void call(const char* name, Arguments... arguments) const {
    const auto function = reinterpret_cast<int (*)(Arguments...)>(dlsym(driver_, name));
    if (function == nullptr) throw std::runtime_error(fmt::format("the driver lacks {}", name));
    if (const int error = function(arguments...))
      throw std::runtime_error(fmt::format("{} failed with error {}", name, error));
  }

  void* driver_;
  void* module_ = nullptr;
  std::array<uint64_t, 3> buffers_{};
};

void record(Gpu& gpu, const std::filesystem::path& table, const std::filesystem::path& folder,
            bool all_cases) {
  const std::vector<Form> forms = read_forms(table);
  gpu.load(module_text(forms));
  std::string text = fmt::format("// Recorded on an {}.\n", gpu.description());
  for (size_t index = 0; index < forms.size(); ++index)
    text += recording_line(forms[index], gpu.run(forms[index], index), all_cases) + '\n';
  std::filesystem::create_directories(folder);
  const std::filesystem::path file = folder / table.filename();
  if (!(std::ofstream(file) << text << std::flush)) throw std::runtime_error("cannot write " + file.string());
  fmt::print("{}: {} forms\n", file.string(), forms.size());
}

void run_command(std::span<char*> arguments) {
  const std::string_view option = arguments.empty() ? "" : arguments[0];
  if (option == "--ptx" && arguments.size() == 2)
    return fmt::print("{}", module_text(read_forms(arguments[1])));
  if (option == "--all") arguments = arguments.subspan(1);
  if (arguments.size() < 2 || arguments[0][0] == '-')
    throw std::runtime_error("give [--all] FOLDER TABLE..., or --ptx TABLE");
  Gpu gpu;
  for (const char* table : arguments.subspan(1)) record(gpu, table, arguments[0], option == "--all");
}

}  // namespace
}  // namespace warpfuzz::testing

int main(int count, char** arguments) {
  try {
    warpfuzz::testing::run_command({arguments + 1, arguments + count});
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "record_instructions: %s\n", error.what());
    return 2;
  }
}
