#include "backend/emulator/memory/memory_object.hpp"

#include <algorithm>

#include "backend/emulator/memory/addresses.hpp"
#include "backend/emulator/memory/host_pages.hpp"
#include "backend/emulator/program/instruction.hpp"
#include "support/random.hpp"

namespace warpfuzz::emulator {
namespace {

constexpr uint64_t kMaxNearPages = 1 << 14;
constexpr uint64_t kLeastLazyFill = uint64_t{64} * kPageBytes;
constexpr size_t kMaxLazyFills = 64;

uint32_t offset_in_page(uint64_t address) { return address % kPageBytes; }

/// Calls `visit(address, size)` for each part of a range that lies in one page.
template <class Visit>
void for_each_piece(uint64_t address, uint64_t size, Visit visit) {
  for (const uint64_t end = address + size; address != end;) {
    const auto piece =
        static_cast<uint32_t>(std::min<uint64_t>(end - address, kPageBytes - offset_in_page(address)));
    visit(address, piece);
    address += piece;
  }
}

void copy_between(MemoryMeter& meter, Page& to, uint32_t to_offset, const Page& from, uint32_t from_offset,
                  uint32_t size) {
  std::memmove(to.data + to_offset, from.data + from_offset, size);
  if (to.always_set || !from.unset.find(from_offset, size)) return to.mark_written(to_offset, size);
  if (!to.unset) to.unset.create(meter, to.end, false);
  if (from.derived && !to.derived) to.derived.create(meter, to.end, false);
  if (!to.brought) to.brought.create(meter, to.end, false);
  if (from.derived.any(from_offset, size)) to.derived_from = from.derived_from;
  to.brought_from = from.brought.any(from_offset, size) ? from.brought_from : from.address;
  for (uint32_t done = 0; done < size; done += 32) {
    const uint32_t count = std::min(32U, size - done);
    const uint32_t unset = from.unset.get(from_offset + done, count);
    to.unset.put(to_offset + done, count, unset);
    to.brought.put(to_offset + done, count, unset);
    if (to.derived) to.derived.put(to_offset + done, count, from.derived.get(from_offset + done, count));
  }
}

}  // namespace

MemoryObject::MemoryObject(MemoryMeter& meter, uint64_t base, uint64_t size, std::byte* backing)
    : meter_(&meter), base_(base), size_(size), backing_(backing) {
  const uint64_t pages = size == 0 ? 0 : page_index(base + size - 1) + 1;
  if (pages <= kMaxNearPages) near_pages_.resize(pages);
}

MemoryObject::MemoryObject(MemoryObject& whole, uint64_t base, uint64_t size)
    : meter_(whole.meter_), base_(base), size_(size), whole_(&whole) {}

Page* MemoryObject::existing_far_page(uint64_t index) const {
  const auto found = far_pages_.find(index);
  return found == far_pages_.end() ? nullptr : found->second.get();
}

std::optional<std::byte> MemoryObject::pending_fill(uint64_t address) const {
  const auto latest = std::find_if(fills_.rbegin(), fills_.rend(), [&](const Fill& fill) {
    return address >= fill.begin && address < fill.end;
  });
  return latest == fills_.rend() ? std::nullopt : latest->value;
}

Page& MemoryObject::make_page(uint64_t address) {
  if (whole_ != nullptr) return whole_->page_at(moved_to(window_of(whole_->base_), address));
  auto page = std::make_unique<Page>();
  page->address = address - offset_in_page(address);
  page->end = std::min<uint64_t>(kPageBytes, base_ + size_ - page->address);
  if (backing_ != nullptr) {
    page->data =
        reinterpret_cast<std::byte*>(reinterpret_cast<uintptr_t>(backing_) + (page->address - base_));
    page->always_set = true;
    if (untouched_pages_ != nullptr && is_untouched(page->data, page->end)) {
      page->unset.create(*meter_, page->end, true);
      untouched_pages_->push_back(page.get());
    }
  } else {
    page->storage = MeteredArray<std::byte>(*meter_, round_up(page->end, kWidestAccess));
    page->data = page->storage.data();
    const std::optional<std::byte> fill = pending_fill(address);
    std::fill_n(page->data, page->storage.size(), fill.value_or(kPoison));
    if (!fill) page->unset.create(*meter_, page->end, true);
  }
  const uint64_t index = page_index(address);
  return *((index < near_pages_.size() ? near_pages_[index] : far_pages_[index]) = std::move(page));
}

void MemoryObject::write(uint64_t address, std::span<const std::byte> bytes) {
  for_each_piece(address, bytes.size(), [&](uint64_t at, uint32_t size) {
    Page& page = page_at(at);
    std::memmove(page.data + offset_in_page(at), &bytes[at - address], size);
    page.mark_written(offset_in_page(at), size);
  });
}

void MemoryObject::read(uint64_t address, std::span<std::byte> bytes) {
  for_each_piece(address, bytes.size(), [&](uint64_t at, uint32_t size) {
    if (const Page* page = backing_ != nullptr ? &page_at(at) : existing_page(at)) {
      std::memmove(&bytes[at - address], page->data + offset_in_page(at), size);
    } else {
      std::fill_n(&bytes[at - address], size, pending_fill(at).value_or(kPoison));
    }
  });
}

void MemoryObject::fill_pages(uint64_t address, std::optional<std::byte> value, uint64_t size) {
  for_each_piece(address, size, [&](uint64_t at, uint32_t piece) {
    if (!value && existing_page(at) == nullptr && !pending_fill(at)) return;
    Page& page = page_at(at);
    if (!value) return page.forget(*meter_, offset_in_page(at), piece);
    std::fill_n(page.data + offset_in_page(at), piece, *value);
    page.mark_written(offset_in_page(at), piece);
  });
}

void MemoryObject::fill_lazily(const Fill& fill) {
  const auto covered = [&](const std::unique_ptr<Page>& page) {
    return page && page->address >= fill.begin && page->address < fill.end;
  };
  for (std::unique_ptr<Page>& page : near_pages_) {
    if (covered(page)) page.reset();
  }
  std::erase_if(far_pages_, [&](const auto& entry) { return covered(entry.second); });
  std::erase_if(fills_, [&](const Fill& old) { return old.begin >= fill.begin && old.end <= fill.end; });
  if (fill.value || !fills_.empty()) fills_.push_back(fill);
}

void MemoryObject::fill(uint64_t address, std::optional<std::byte> value, uint64_t size, bool keeps_pages) {
  if (keeps_pages || backing_ != nullptr || size < kLeastLazyFill || fills_.size() >= kMaxLazyFills) {
    return fill_pages(address, value, size);
  }
  const uint64_t end = address + size;
  const Fill whole_pages{round_up(address, kPageBytes), end - offset_in_page(end), value};
  fill_pages(address, value, whole_pages.begin - address);
  fill_lazily(whole_pages);
  fill_pages(whole_pages.end, value, end - whole_pages.end);
}

void MemoryObject::copy_from(MemoryObject& source, uint64_t to, uint64_t from, uint64_t size) {
  const auto untouched = [](const MemoryObject& object, uint64_t address) {
    return object.backing_ == nullptr && object.existing_page(address) == nullptr &&
           !object.pending_fill(address);
  };
  for_each_piece(to, size, [&](uint64_t to_piece, uint32_t to_size) {
    for_each_piece(from + (to_piece - to), to_size, [&](uint64_t from_at, uint32_t piece) {
      const uint64_t to_at = to + (from_at - from);
      // A small copy is made anyway, so that a finding can name where its bytes came from.
      if (size >= kLeastLazyFill && untouched(source, from_at) && untouched(*this, to_at)) return;
      copy_between(*meter_, page_at(to_at), offset_in_page(to_at), source.page_at(from_at),
                   offset_in_page(from_at), piece);
    });
  });
}

std::optional<uint64_t> MemoryObject::first_unset(uint64_t address, uint64_t size) {
  std::optional<uint64_t> first;
  if (backing_ != nullptr) return first;
  for_each_piece(address, size, [&](uint64_t at, uint32_t piece) {
    if (first) return;
    if (const Page* page = existing_page(at)) {
      if (const auto offset = page->unset.find(offset_in_page(at), piece))
        first = page->address + *offset - address;
    } else if (!pending_fill(at)) {
      first = at - address;
    }
  });
  return first;
}

std::vector<const Instruction*> MemoryObject::take_derived(uint64_t address, uint64_t size) {
  std::vector<const Instruction*> origins;
  for_each_piece(address, size, [&](uint64_t at, uint32_t piece) {
    Page* page = existing_page(at);
    if (page == nullptr || !page->unset || !page->derived) return;
    for (uint32_t offset = offset_in_page(at), end = offset + piece; offset < end; offset += 32) {
      const uint32_t count = std::min(32U, end - offset);
      const uint32_t unset = page->unset.get(offset, count);
      const uint32_t derived = unset & page->derived.get(offset, count);
      if (derived == 0 || page->derived_from == &kDroppedLoad) continue;
      page->unset.put(offset, count, unset & ~derived);
      if (origins.empty() || origins.back() != page->derived_from) origins.push_back(page->derived_from);
    }
  });
  return origins;
}

uint64_t MemoryObject::hash() const {
  if (whole_ != nullptr) return 0;
  if (backing_ != nullptr) return hash_with(base_, backing_, size_);
  const auto of_page = [](const Page& page) { return hash_with(page.address, page.data, page.end); };
  uint64_t sum = 0;
  for (const std::unique_ptr<Page>& page : near_pages_) sum += page ? of_page(*page) : 0;
  for (const auto& [index, page] : far_pages_) sum += of_page(*page);
  for (const Fill& fill : fills_)
    sum = scramble(sum + fill.begin + 3 * fill.end) + std::to_integer<int>(fill.value.value_or(kPoison));
  return sum;
}

void MemoryObject::recycle() {
  for_each_page([this](Page& page) {
    page.forget(*meter_, 0, page.end);
    page.records.history.clear();
  });
}

}  // namespace warpfuzz::emulator
