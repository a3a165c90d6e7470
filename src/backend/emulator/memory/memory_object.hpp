#pragma once

#include <memory>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "backend/backend.hpp"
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
  /// Repeats `period` over a range, which becomes unset if that is empty. A large fill drops the pages that
  /// it covers, unless told not to.
  void fill(uint64_t address, std::span<const std::byte> period, uint64_t size, bool keeps_pages = false);
  void zero(uint64_t address, uint64_t size) { fill(address, std::array{std::byte{0}}, size); }
  /// Makes every byte poison. It keeps the pages that there are.
  void make_unknown();
  /// Unset bytes stay unset.
  void copy_from(MemoryObject& source, uint64_t to, uint64_t from, uint64_t size);
  std::optional<uint64_t> first_unset(uint64_t address, uint64_t size);
  std::vector<AddressRange> set_ranges(uint64_t address, uint64_t size) const;
  /// Finds the bytes that were computed from unset ones, and gives the loads behind them. They then count as
  /// set.
  std::vector<const Instruction*> take_derived(uint64_t address, uint64_t size);
  /// From now on, a page of the host's that nothing has touched starts as unset, and is added to `pages`.
  void find_untouched_pages(std::vector<Page*>& pages) { untouched_pages_ = &pages; }
  uint64_t hash() const;
  /// It grows whenever the contents may have changed. Stores through `page_at` must call `note_change`.
  uint64_t version() const { return version_; }
  void note_change() { ++version_; }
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
  /// Pages that were filled without being made.
  struct Fill {
    uint64_t begin;
    uint64_t end;
    std::vector<std::byte> period;  ///< It is empty for bytes that are unset.
    uint64_t origin = 0;            ///< The period starts at this address.
    bool is_poison = false;

    void write_to(std::span<std::byte> bytes, uint64_t address) const;
  };

  uint64_t page_index(uint64_t address) const { return (address >> kPageShift) - (base_ >> kPageShift); }
  Page* existing_far_page(uint64_t index) const;
  Page& make_page(uint64_t address);
  /// Gives what a page that has not been made would hold.
  const Fill& pending_fill(uint64_t address) const;
  /// Whether the page has not been made, and would be merely unset.
  bool is_blank(uint64_t address) const;
  void fill_lazily(Fill fill);
  void fill_pages(uint64_t address, uint64_t size, const Fill& fill);
  template <class Visit>
  void for_each_made_page(Visit visit) const {
    for_each_page(visit);
    for (const auto& [index, page] : far_pages_) visit(*page);
  }

  MemoryMeter* meter_;
  uint64_t base_;
  uint64_t size_;
  std::byte* backing_ = nullptr;
  MemoryObject* whole_ = nullptr;
  std::vector<Page*>* untouched_pages_ = nullptr;
  std::vector<std::unique_ptr<Page>> near_pages_;  ///< All pages of a small object; empty in a large one.
  std::unordered_map<uint64_t, std::unique_ptr<Page>> far_pages_;
  std::vector<Fill> fills_;  ///< A later one covers an earlier one.
  uint64_t version_ = 0;
  /// A sweep asks for the same far page many times.
  mutable Page* last_far_page_ = nullptr;
};

}  // namespace warpfuzz::emulator
