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
  if (last_far_page_ != nullptr && page_index(last_far_page_->address) == index) return last_far_page_;
  const auto found = far_pages_.find(index);
  return found == far_pages_.end() ? nullptr : last_far_page_ = found->second.get();
}

void MemoryObject::Fill::write_to(std::span<std::byte> bytes, uint64_t address) const {
  if (period.size() <= 1) {
    std::ranges::fill(bytes, period.empty() ? kPoison : period.front());
    return;
  }
  for (size_t done = 0, phase = (address - origin) % period.size(); done < bytes.size(); phase = 0) {
    const size_t count = std::min(period.size() - phase, bytes.size() - done);
    std::copy_n(&period[phase], count, &bytes[done]);
    done += count;
  }
}

const MemoryObject::Fill& MemoryObject::pending_fill(uint64_t address) const {
  static const auto* const kUnset = new Fill{};
  const auto latest = std::find_if(fills_.rbegin(), fills_.rend(), [&](const Fill& fill) {
    return address >= fill.begin && address < fill.end;
  });
  return latest == fills_.rend() ? *kUnset : *latest;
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
    const Fill& fill = pending_fill(page->address);
    fill.write_to({page->data, page->storage.size()}, page->address);
    if (fill.period.empty()) page->unset.create(*meter_, page->end, true);
    if (fill.is_poison) page->mark_as_poison(*meter_, 0, page->end);
  }
  const uint64_t index = page_index(address);
  return *((index < near_pages_.size() ? near_pages_[index] : far_pages_[index]) = std::move(page));
}

void MemoryObject::write(uint64_t address, std::span<const std::byte> bytes) {
  note_change();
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
      pending_fill(at).write_to(bytes.subspan(at - address, size), at);
    }
  });
}

void MemoryObject::fill_pages(uint64_t address, uint64_t size, const Fill& fill) {
  for_each_piece(address, size, [&](uint64_t at, uint32_t piece) {
    if (fill.period.empty() && is_blank(at)) return;
    Page& page = page_at(at);
    if (fill.period.empty()) return page.forget(*meter_, offset_in_page(at), piece);
    fill.write_to({page.data + offset_in_page(at), piece}, at);
    page.mark_written(offset_in_page(at), piece);
  });
}

void MemoryObject::fill_lazily(Fill fill) {
  const auto covered = [&](const std::unique_ptr<Page>& page) {
    return page && page->address >= fill.begin && page->address < fill.end;
  };
  for (std::unique_ptr<Page>& page : near_pages_) {
    if (covered(page)) page.reset();
  }
  last_far_page_ = nullptr;
  std::erase_if(far_pages_, [&](const auto& entry) { return covered(entry.second); });
  std::erase_if(fills_, [&](const Fill& old) { return old.begin >= fill.begin && old.end <= fill.end; });
  if (!fill.period.empty() || !fills_.empty()) fills_.push_back(std::move(fill));
}

void MemoryObject::fill(uint64_t address, std::span<const std::byte> period, uint64_t size,
                        bool keeps_pages) {
  note_change();
  const uint64_t end = address + size;
  Fill fill{
      round_up(address, kPageBytes), end - offset_in_page(end), {period.begin(), period.end()}, address};
  if (keeps_pages || backing_ != nullptr || size < kLeastLazyFill || fills_.size() >= kMaxLazyFills)
    return fill_pages(address, size, fill);
  fill_pages(address, fill.begin - address, fill);
  fill_pages(fill.end, end - fill.end, fill);
  fill_lazily(std::move(fill));
}

void MemoryObject::make_unknown() {
  note_change();
  fills_.assign(1, {.begin = 0, .end = ~uint64_t{0}, .is_poison = true});
  for_each_made_page([this](Page& page) { page.mark_as_poison(*meter_, 0, page.end); });
}

bool MemoryObject::is_blank(uint64_t address) const {
  if (existing_page(address) != nullptr) return false;
  const Fill& fill = pending_fill(address);
  return fill.period.empty() && !fill.is_poison;
}

void MemoryObject::copy_from(MemoryObject& source, uint64_t to, uint64_t from, uint64_t size) {
  note_change();
  const auto untouched = [](const MemoryObject& object, uint64_t address) {
    return object.backing_ == nullptr && object.is_blank(address);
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
    } else if (pending_fill(at).period.empty()) {
      first = at - address;
    }
  });
  return first;
}

std::vector<AddressRange> MemoryObject::set_ranges(uint64_t address, uint64_t size) const {
  const uint64_t end = address + size;
  if (backing_ != nullptr) return {{address, end}};
  // Between two of these, either a page has been made or one fill holds.
  std::vector<uint64_t> bounds = {address, end};
  const auto add_bounds = [&](uint64_t first, uint64_t second) {
    for (const uint64_t bound : {first, second}) bounds.push_back(std::clamp(bound, address, end));
  };
  for (const Fill& fill : fills_) add_bounds(fill.begin, fill.end);
  for_each_made_page([&](const Page& page) { add_bounds(page.address, page.address + kPageBytes); });
  std::ranges::sort(bounds);

  std::vector<AddressRange> ranges;
  const auto add = [&](uint64_t begin, uint64_t stop) {
    if (begin == stop) return;
    if (ranges.empty() || ranges.back().end != begin) ranges.push_back({begin});
    ranges.back().end = stop;
  };
  for (size_t i = 1; i < bounds.size(); ++i) {
    const Page* page = bounds[i - 1] == bounds[i] ? nullptr : existing_page(bounds[i - 1]);
    if (page == nullptr) {
      if (!pending_fill(bounds[i - 1]).period.empty()) add(bounds[i - 1], bounds[i]);
      continue;
    }
    const auto stop = static_cast<uint32_t>(bounds[i] - page->address);
    for (uint32_t at = offset_in_page(bounds[i - 1]); at < stop;) {
      const uint32_t first = page->unset.find(at, stop - at, false).value_or(stop);
      at = page->unset.find(first, stop - first).value_or(stop);
      add(page->address + first, page->address + at);
    }
  }
  return ranges;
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
  for_each_made_page([&](const Page& page) { sum += of_page(page); });
  for (const Fill& fill : fills_)
    sum = hash_with(sum + fill.begin + 3 * fill.end, fill.period.data(), fill.period.size());
  return sum;
}

void MemoryObject::recycle() {
  for_each_page([this](Page& page) {
    page.forget(*meter_, 0, page.end);
    page.records.history.clear();
  });
}

}  // namespace warpfuzz::emulator
