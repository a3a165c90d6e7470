#include "device/checks/managed_ownership.hpp"

#include <fmt/core.h>

#include "model/function_names.hpp"

namespace warpfuzz::device {

void ManagedOwnership::attach(HostBlock& block, Attachment attachment) {
  if (!governs(block)) return;
  State& state = blocks_[block.base()];
  state.block = &block;
  state.attachment = attachment;
  update(state);
}

void ManagedOwnership::launched(const SharedOperation& launch) {
  if (!enabled_ || !last_launches_.insert_or_assign(launch->ticket.queue, launch).second) return;
  for (auto& [base, state] : blocks_) update(state);
}

void ManagedOwnership::synchronized() {
  const auto completed = [this](const auto& entry) { return !pending_.contains(entry.second->ticket); };
  if (std::erase_if(last_launches_, completed) == 0) return;
  for (auto& [base, state] : blocks_) update(state);
}

const Operation* ManagedOwnership::owner(const State& state) const {
  if (state.attachment.to_host) return nullptr;
  const auto launch =
      state.attachment.stream ? last_launches_.find(*state.attachment.stream) : last_launches_.begin();
  return launch == last_launches_.end() ? nullptr : launch->second.get();
}

void ManagedOwnership::update(State& state) {
  if (state.closed == (owner(state) != nullptr)) return;
  state.closed = !state.closed;
  state.block->set_open(state.block->base(), state.block->mapped_end(), !state.closed);
}

FaultVerdict ManagedOwnership::judge(HostBlock& block, const HostFault& fault) {
  const auto found = blocks_.find(block.base());
  const Operation* launch = found == blocks_.end() ? nullptr : owner(found->second);
  if (launch != nullptr && fault.stack.empty()) return FaultVerdict::Finding;
  block.set_open(block.base(), block.mapped_end(), true);
  if (launch == nullptr) return FaultVerdict::Opened;
  const std::string& kernel = backend_.kernel_info(*launch->kernel).name;
  Finding finding{
      .kind = FindingKind::ManagedAccess,
      .message = fmt::format(
          "the host {} {} while kernel {} is pending; this device has no concurrent managed access, so "
          "it owns managed memory until the host synchronises",
          fault.is_write ? "writes" : "reads", describe_byte(backend_, fault.address), kernel_title(kernel)),
      .kernel = kernel,
      .sites = {{.role = fault.is_write ? "host write" : "host read", .host_addresses = fault.stack},
                launch->call.site("pending launch")},
      .label = "host access"};
  add_origin_site(backend_, block.base(), finding);
  reporter_.report(std::move(finding));
  return FaultVerdict::Opened;
}

}  // namespace warpfuzz::device
