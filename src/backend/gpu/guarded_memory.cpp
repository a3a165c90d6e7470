#include "backend/gpu/guarded_memory.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <utility>

namespace warpfuzz::gpu {
namespace {

constexpr size_t kMaxQuarantinedBlocks = 256;

Finding damage_finding(const Allocation& allocation, DeviceAddress address) {
  const auto offset = static_cast<int64_t>(address - allocation.base);
  const bool inside = address - allocation.base < allocation.size;
  const std::string_view where = inside       ? "which had been freed"
                                 : offset < 0 ? "before its start"
                                              : "past its end";
  Finding finding{
      .kind = inside ? FindingKind::UseAfterFree : FindingKind::OutOfBounds,
      .message = fmt::format("a kernel wrote at offset {} of {}, {}", offset, describe(allocation), where),
      .sites = {{.role = "write"}},
      .label = allocation.origin.name.empty() ? std::string(allocation.origin.api) : allocation.origin.name};
  add_allocation_sites(allocation, finding);
  return finding;
}

}  // namespace

GuardedMemory::GuardedMemory(RegionPool& pool, Sweeper& sweeper, Queues& queues, uint64_t capacity,
                             uint32_t alignment, std::function<void(Finding)> report)
    : pool_(pool),
      sweeper_(sweeper),
      queues_(queues),
      max_quarantined_bytes_(capacity / 4),
      alignment_(alignment),
      report_(std::move(report)) {}

void GuardedMemory::begin_case(Side side) {
  side_ = side;
  shorten_quarantine(0, 0);
}

DeviceAddress GuardedMemory::allocate(uint64_t size, AllocationOrigin origin) {
  const Region region = obtain(std::max<uint64_t>(size, 1));
  const DeviceAddress base = place(region, size, side_, alignment_);
  blocks_.emplace(region.begin - region.gap, Block{region, {base, size, std::move(origin)}, launches_});
  return base;
}

Region GuardedMemory::obtain(uint64_t size) {
  if (const std::optional<Region> idle = pool_.take_idle(size)) return *idle;
  std::optional<Region> region = pool_.create(size, false);
  if (!region) {
    shorten_quarantine(0, 0);
    pool_.drop_idle();
    region = pool_.create(size, true);
  }
  if (!region) throw MemoryCapExceeded(fmt::format("the GPU has no room for {} more bytes", size));
  sweeper_.poison(region->begin, region->end());
  sweeper_.run();
  return *region;
}

void GuardedMemory::release(DeviceAddress base, std::vector<uintptr_t> host_addresses) {
  const auto entry = block_at(base);
  Block& block = entry->second;
  block.allocation.freed = true;
  block.allocation.freed_at = std::move(host_addresses);
  quarantine_.push_back(entry);
  quarantined_bytes_ += block.region.size;
  block.unused = queues_.is_idle();
  if (quarantine_.size() > kMaxQuarantinedBlocks || quarantined_bytes_ > max_quarantined_bytes_)
    shorten_quarantine(kMaxQuarantinedBlocks / 2, max_quarantined_bytes_ / 2);
}

GuardedMemory::Blocks::iterator GuardedMemory::block_at(DeviceAddress address) {
  const auto after = blocks_.upper_bound(address);
  if (after == blocks_.begin()) return blocks_.end();
  const Region& region = std::prev(after)->second.region;
  return address < region.end() + region.gap ? std::prev(after) : blocks_.end();
}

Allocation* GuardedMemory::find(DeviceAddress address) {
  const auto entry = block_at(address);
  return entry == blocks_.end() ? nullptr : &entry->second.allocation;
}

void GuardedMemory::before_launch(std::span<const std::byte> parameters) {
  std::vector<Block*> fresh;
  for (const auto entry : quarantine_) {
    if (entry->second.unused && !entry->second.wiped) fresh.push_back(&entry->second);
  }
  sweep(fresh);
  for (size_t at = 0; !quarantine_.empty() && at + sizeof(uint64_t) <= parameters.size(); at += sizeof at) {
    DeviceAddress pointer = 0;
    std::memcpy(&pointer, &parameters[at], sizeof pointer);
    const auto entry = block_at(pointer);
    if (entry != blocks_.end() && entry->second.wiped) RegionPool::unmap(entry->second.region);
  }
  ++launches_;
}

void GuardedMemory::sweep_all() {
  queues_.drain();
  std::vector<Block*> all;
  all.reserve(blocks_.size());
  for (auto& [start, block] : blocks_) all.push_back(&block);
  sweep(all);
}

void GuardedMemory::sweep(const std::vector<Block*>& blocks) {
  struct Canary {
    const Block* block;
    DeviceAddress begin;
    DeviceAddress end;
  };
  std::vector<Canary> canaries;
  for (Block* block : blocks) {
    if (!block->region.mapped) continue;
    const DeviceAddress base = block->allocation.base;
    const DeviceAddress end = base + block->allocation.size;
    if (std::exchange(block->checked_at, launches_) != launches_) {
      canaries.push_back({block, block->region.begin, block->wiped ? end : base});
      canaries.push_back({block, end, block->region.end()});
    }
    if (block->allocation.freed && !std::exchange(block->wiped, true)) sweeper_.poison(base, end);
  }
  for (const Canary& canary : canaries) sweeper_.check(canary.begin, canary.end);
  if (sweeper_.run()) return;
  for (const Canary& canary : canaries) inspect(*canary.block, canary.begin, canary.end);
}

void GuardedMemory::inspect(const Block& block, DeviceAddress begin, DeviceAddress end) {
  const std::optional<DeviceAddress> damage = sweeper_.first_damage(begin, end);
  if (!damage) return;
  report_(damage_finding(block.allocation, *damage));
  sweeper_.poison(begin, end);
  sweeper_.run();
}

void GuardedMemory::shorten_quarantine(size_t max_blocks, uint64_t max_bytes) {
  if (quarantine_.empty()) return;
  queues_.drain();
  std::vector<Block*> freed;
  freed.reserve(quarantine_.size());
  for (const auto entry : quarantine_) freed.push_back(&entry->second);
  sweep(freed);
  while (quarantine_.size() > max_blocks || quarantined_bytes_ > max_bytes) {
    const Region region = blocks_.extract(quarantine_.front()).mapped().region;
    quarantine_.pop_front();
    quarantined_bytes_ -= region.size;
    pool_.give_back(region);
  }
}

}  // namespace warpfuzz::gpu
