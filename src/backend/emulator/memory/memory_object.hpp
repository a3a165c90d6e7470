#pragma once

#include <memory>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "backend/emulator/memory/page.hpp"

namespace warpfuzz::emulator {

/// An allocation or a variable. Pages are made when first touched, so an object costs what is used of it.
/// All addresses are generic, and must lie within the object.
class MemoryObject {
 public:
  /// With `backing`, the bytes are the host's.
  MemoryObject(MemoryMeter& meter, uint64_t base, uint64_t size, std::byte* backing = nullptr);
  /// Some bytes of `whole`, in another window. It has only bounds and `page_at`, which gives `whole`'s pages.
  MemoryObject(MemoryObject& whole, uint64_t base, uint64_t size);

  uint64_t base() const { return base_; }
  uint64_t size() const { return size_; }
  bool contains(uint64_t address, uint64_t size) const {
    return address - base_ <= size_ && size <= size_ - (address - base_);
  }

  /// Gives the page at `address`, or null if nothing has touched it.
  Page* existing_page(uint64_t address) const {
    const uint64_t index = page_index(address);
    return index < near_pages_.size() ? near_pages_[index].get() : existing_far_page(index);
  }
  Page& page_at(uint64_t address) {
    Page* page = existing_page(address);
    return page != nullptr ? *page : make_page(address);
  }

  void write(uint64_t address, std::span<const std::byte> bytes);
  void read(uint64_t address, std::span<std::byte> bytes);
  /// With no `value`, the bytes become unset. A large fill drops the pages that it covers, unless told not
  /// to.
  void fill(uint64_t address, std::optional<std::byte> value, uint64_t size, bool keeps_pages = false);
  /// Unset bytes stay unset.
  void copy_from(MemoryObject& source, uint64_t to, uint64_t from, uint64_t size);
  std::optional<uint64_t> first_unset(uint64_t address, uint64_t size);
  /// Finds the bytes that were computed from unset ones, and gives the loads behind them. They then count as
  /// set.
  std::vector<const Instruction*> take_derived(uint64_t address, uint64_t size);
  /// From now on, a page of the host's that nothing has touched starts as unset, and is added to `pages`.
  void find_untouched_pages(std::vector<Page*>& pages) { untouched_pages_ = &pages; }
  uint64_t hash() const;
  /// Calls `visit(page)` for each page that has been made. Not for a large object.
  template <class Visit>
  void for_each_page(Visit visit) const {
    for (const std::unique_ptr<Page>& page : near_pages_) {
      if (page) visit(*page);
    }
  }
  /// Makes the whole object unwritten and unaccessed, keeping its pages. Not for a large object.
  void recycle();

 private:
  /// Whole pages that were filled without being made.
  struct Fill {
    uint64_t begin;
    uint64_t end;
    std::optional<std::byte> value;
  };

  uint64_t page_index(uint64_t address) const { return (address >> kPageShift) - (base_ >> kPageShift); }
  Page* existing_far_page(uint64_t index) const;
  Page& make_page(uint64_t address);
  std::optional<std::byte> pending_fill(uint64_t address) const;
  void fill_lazily(const Fill& fill);
  void fill_pages(uint64_t address, std::optional<std::byte> value, uint64_t size);

  MemoryMeter* meter_;
  uint64_t base_;
  uint64_t size_;
  std::byte* backing_ = nullptr;
  MemoryObject* whole_ = nullptr;
  std::vector<Page*>* untouched_pages_ = nullptr;
  std::vector<std::unique_ptr<Page>> near_pages_;  ///< All pages of a small object; empty in a large one.
  std::unordered_map<uint64_t, std::unique_ptr<Page>> far_pages_;
  std::vector<Fill> fills_;
};

}  // namespace warpfuzz::emulator
