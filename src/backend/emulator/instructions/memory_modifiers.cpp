#include "backend/emulator/instructions/memory_modifiers.hpp"

#include "backend/emulator/instructions/families.hpp"
#include "backend/emulator/memory/page.hpp"

namespace warpfuzz::emulator {

std::optional<Scope> take_scope(Decoder& d) {
  const std::optional<uint32_t> scope = d.take_one_of({"cta", "cluster", "gpu", "gl", "sys"});
  if (!scope) return std::nullopt;
  return static_cast<Scope>(std::min(*scope, 2U));
}

MemoryUse take_memory_use(Decoder& d, size_t policy) {
  const bool stays_in_block = d.has("shared") || d.has("shared::cta");
  MemoryUse use{.space = d.take_space(),
                .scope = take_scope(d).value_or(Scope::Device),
                .stays_in_block = stays_in_block};
  d.take_one_of({"weak", "mmio"});
  const std::optional<uint32_t> ordering =
      d.take_one_of({"volatile", "relaxed", "acquire", "release", "acq_rel"});
  use.strong = ordering.has_value();
  use.is_volatile = ordering == 0U;
  use.acquires = ordering == 2U || ordering == 4U;
  use.releases = ordering >= 3U;
  if (d.take("L2::cache_hint")) d.operand(policy);
  d.take_prefixed("L1::");
  d.take_prefixed("L2::");
  use.non_coherent = d.take("nc");
  use.bypasses_l1 = d.take_one_of({"cg", "cv", "ca", "cs", "lu", "wb", "wt"}).value_or(2) < 2;
  return use;
}

IrInstruction& emit_access(Decoder& d, Handler handler, MemoryUse use, size_t position,
                           std::vector<Operand> results, std::vector<Operand> values) {
  if (!std::has_single_bit(use.bytes) || use.bytes > kWidestAccess) Decoder::unsupported("its size");
  if (use.releases) emit_fence(d, use.scope);
  const Address address = d.address(position, use.space);
  if (address.in_frame) use.space = ptx::Space::Local;
  use.in_frame = address.in_frame;
  values.insert(values.begin(), address.base);
  IrInstruction& ir = d.emit(handler, std::move(results), std::move(values));
  ir.instruction.memory = use;
  return ir.immediate(address.offset).flow(use.writes ? Flow::Stores : Flow::Originates);
}

}  // namespace warpfuzz::emulator
