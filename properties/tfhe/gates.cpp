#include "properties/shared.hpp"
#include "properties/tfhe/circuits.hpp"
#include "tfhe/planted.hpp"

namespace properties::fhe {
namespace {

using warpfuzz::Case;
using warpfuzz::DeviceBuffer;
using warpfuzz::register_property;
using warpfuzz::require_cuda;

void gates(Case& c, decltype(tfhe::apply_gates) apply_gates) {
  const Scheme scheme = draw_scheme(c);
  const Steps steps = draw_independent_gates(c);
  const Ciphertexts ciphertexts(c, scheme, steps);
  std::vector<tfhe::Gate> batch;
  for (const tfhe::Step& step : steps) batch.push_back(step.gate);

  const DeviceKeys keys(c, ciphertexts.key());
  const DeviceBuffer<tfhe::Gate> on_device(c, "gates", batch);
  const DeviceBuffer<Torus> wires(c, "wires", ciphertexts.words());
  require_cuda(c, apply_gates(keys.context(), {batch.size()}, on_device.data(), wires.data()), "apply_gates");
  ciphertexts.expect_results(wires.download().values());
}

void circuit(Case& c, decltype(tfhe::evaluate) evaluate) {
  const Scheme scheme = draw_scheme(c);
  const DrawnCircuit drawn(c);
  const Ciphertexts ciphertexts(c, scheme, drawn.get().steps);
  const DeviceKeys keys(c, ciphertexts.key());
  Words wires = ciphertexts.words();
  require_cuda(c, evaluate(keys.context(), drawn.get(), wires), "evaluate");
  ciphertexts.expect_results(wires);
}

/// A case has one device model and one schedule of warps. The oracle knows of neither, so it ties them
/// together.
void same_result(Case& c) {
  const Scheme scheme = draw_scheme(c);
  const DrawnCircuit drawn(c);
  const Ciphertexts ciphertexts(c, scheme, drawn.get().steps);
  const DeviceKeys keys(c, ciphertexts.key());
  Words together = ciphertexts.words(), in_turn = together;
  require_cuda(c, tfhe::evaluate(keys.context(), drawn.get(), together), "evaluate");
  for (const tfhe::Step& step : drawn.get().steps) {
    require_cuda(c, tfhe::evaluate(keys.context(), {{{step.gate, 0}}, {nullptr}}, in_turn), "evaluate");
  }
  expect_equal(c, "batched on streams and one at a time", in_turn, together);
  ciphertexts.expect_results(together);
}

WARPFUZZ_REGISTER {
  register_property({"tfhe.gates", [](Case& c) { gates(c, tfhe::apply_gates); }});
  register_property({"tfhe.gates+ntt-barrier", [](Case& c) { gates(c, tfhe::ntt_barrier::apply_gates); }});

  const std::vector<std::string> models = {"h100", "gtx750ti"};
  register_property({"tfhe.circuit", [](Case& c) { circuit(c, tfhe::evaluate); }, models});
  register_property(
      {"tfhe.circuit+managed-touch", [](Case& c) { circuit(c, tfhe::managed_touch::evaluate); }, models});

  register_property({"tfhe.same_result", same_result, every_device_model()});
}

}  // namespace
}  // namespace properties::fhe
