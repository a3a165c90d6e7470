#pragma once

#include <gmock/gmock.h>

#include "backend/emulator/emulator.hpp"
#include "support/operations.hpp"
#include "support/ptx_image.hpp"

namespace warpfuzz::emulator {

/// Runs kernels that find a zeroed buffer in `out`, and their global thread index in `id`.
class Emulator : public ::testing::Test {
 protected:
  static constexpr size_t kWords = 1024;

  Emulator() { restart({}); }

  void restart(BackendOptions options) {
    options.coverage = &coverage;
    options.on_finding = [this](Finding finding) { findings.push_back(std::move(finding)); };
    backend = make_emulator(std::move(options));
    out = backend->allocate(kWords * 4, {.api = "cudaMalloc"});
  }

  KernelId compile(const std::string& statements, const std::string& file = "user.cu",
                   const std::string& name = "k") {
    const testing::PtxImage image(
        ".file 1 \"" + file + R"(" .file 2 "user.cu" .target sm_80
      .entry )" +
        name + R"((.param .u64 buffer) { .reg .b64 out, mine; .reg .b32 id, r<8>; .reg .pred p; .loc 1 1 1
      ld.param.u64 out, [buffer]; mov.u32 r0, %ctaid.x; mov.u32 r1, %ntid.x; mov.u32 r2, %tid.x;
      mad.lo.u32 id, r0, r1, r2; mad.wide.u32 mine, id, 4, out;
      )" +
        statements + "}");
    return *backend->find_kernel(backend->load_module(image.wrapper(), 0), name);
  }

  OperationResult run(KernelId kernel, LaunchShape shape, CaseSettings settings = {}) {
    backend->begin_case(settings);
    testing::fill(*backend, out, std::byte{0}, kWords * 4);
    return testing::launch(*backend, {kernel, shape, std::as_bytes(std::span(&out, 1)), 100, false, true});
  }

  std::vector<uint32_t> words(size_t count) {
    std::vector<uint32_t> values(count);
    testing::download(*backend, std::as_writable_bytes(std::span(values)), out);
    return values;
  }

  Coverage coverage;
  std::vector<Finding> findings;
  std::unique_ptr<Backend> backend;
  DeviceAddress out = 0;
};

}  // namespace warpfuzz::emulator
