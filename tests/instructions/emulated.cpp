#include "instructions/emulated.hpp"

#include <array>

#include "backend/emulator/emulator.hpp"
#include "support/operations.hpp"
#include "support/ptx_image.hpp"

namespace warpfuzz::testing {
namespace {

DeviceAddress upload(Backend& backend, const std::vector<uint64_t>& words) {
  const DeviceAddress address = backend.allocate(8 * words.size() + 1, {});
  backend.write(address, std::as_bytes(std::span(words)));
  return address;
}

}  // namespace

Emulated emulate(const Form& form, const std::string& ptx, uint32_t threads_per_block) {
  Emulated outcome{.results = std::vector<uint64_t>(form.results.size() * form.cases())};
  const std::unique_ptr<Backend> backend = emulator::make_emulator(
      {.on_finding = [&](Finding finding) { outcome.findings.push_back(std::move(finding)); },
       .on_printf = [](std::string_view) {}});
  backend->begin_case({});
  const ModuleId module =
      backend->load_module(PtxImage(ptx.empty() ? module_text({&form, 1}) : ptx).wrapper(), 0);
  const std::array buffers = {upload(*backend, input_words(form)), upload(*backend, outcome.results),
                              backend->allocate(form.cases() * kScratchBytesPerThread, {})};
  const OperationResult launched = launch(
      *backend, {.kernel = backend->find_kernel(module, kernel_name(0)).value(),
                 .shape = {{static_cast<uint32_t>(form.cases() / kThreadsPerBlock)}, {threads_per_block}},
                 .parameters = std::as_bytes(std::span(buffers))});
  outcome.status = launched.status;
  download(*backend, std::as_writable_bytes(std::span(outcome.results)), buffers[1]);
  return outcome;
}

}  // namespace warpfuzz::testing
