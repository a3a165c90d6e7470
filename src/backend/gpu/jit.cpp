#include "backend/gpu/jit.hpp"

#include <fmt/core.h>

#include <array>
#include <memory>

namespace warpfuzz::gpu {
namespace {

/// 65,536 registers shared among 1,024 threads.
constexpr uintptr_t kRegistersOfLargestBlock = 64;

class Compilation {
 public:
  explicit Compilation(bool any_block_size) : count_(any_block_size ? 3 : 2) {}

  CUmodule load(const void* code) {
    CUmodule module = nullptr;
    require(driver().cuModuleLoadDataEx, &module, code, count_, options_.data(), values_.data());
    return module;
  }

  CUmodule link(std::span<const std::string> units) {
    CUlinkState state = nullptr;
    require(driver().cuLinkCreate, count_, options_.data(), values_.data(), &state);
    const std::shared_ptr<CUlinkState_st> owner(state, driver().cuLinkDestroy.attempt);
    for (const std::string& unit : units) {
      require(driver().cuLinkAddData, state, CU_JIT_INPUT_PTX, const_cast<char*>(unit.c_str()),
              unit.size() + 1, "PTX", 0, nullptr, nullptr);
    }
    void* code = nullptr;
    size_t size = 0;
    require(driver().cuLinkComplete, state, &code, &size);
    return load(code);
  }

 private:
  template <class Function, class... Arguments>
  void require(const Function& function, Arguments... arguments) const {
    const CUresult result = function.attempt(arguments...);
    if (result == CUDA_SUCCESS) return;
    const bool is_about_code =
        (result >= CUDA_ERROR_INVALID_IMAGE && result <= CUDA_ERROR_SHARED_OBJECT_INIT_FAILED &&
         result != CUDA_ERROR_ECC_UNCORRECTABLE) ||
        log_[0] != '\0';
    if (!is_about_code) throw DriverError(function.name, result);
    const char* remedy = result == CUDA_ERROR_UNSUPPORTED_PTX_VERSION
                             ? "; update the driver, or build for this card and give --machine-code"
                             : "";
    throw Refusal(fmt::format("the driver cannot load the kernels for this GPU: {}{}{}{}",
                              describe_error(result), remedy, log_[0] == '\0' ? "" : "\n", log_.data()));
  }

  unsigned count_;
  std::array<char, 2048> log_{};
  std::array<CUjit_option, 3> options_ = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES,
                                          CU_JIT_MAX_REGISTERS};
  std::array<void*, 3> values_ = {log_.data(), reinterpret_cast<void*>(log_.size() - 1),
                                  reinterpret_cast<void*>(kRegistersOfLargestBlock)};
};

}  // namespace

CUmodule load_image(const void* image) { return Compilation(false).load(image); }

CUmodule load_ptx(std::span<const std::string> units, bool any_block_size) {
  Compilation compilation(any_block_size);
  return units.size() == 1 ? compilation.load(units[0].c_str()) : compilation.link(units);
}

}  // namespace warpfuzz::gpu
