#include "backend/emulator/checks/stored_marks.hpp"

#include "backend/emulator/execution/launch.hpp"

namespace warpfuzz::checks {

using namespace emulator;

namespace {

/// A kernel that stores hashes marks every word that it writes. An index that wraps shows in the first few
/// pages.
constexpr size_t kMaxMarkedPages = 64;

uint64_t stack_key(uint32_t lane, uint32_t offset) { return uint64_t{lane} << 32 | offset; }

uint64_t mark_key(const Access& access, uint32_t lane, uint32_t offset) {
  const uint32_t in_page = access.offsets[lane] + offset;
  return access.space == ptx::Space::Local ? stack_key(lane, in_page - access.warp.stacks.position(lane, 0))
                                           : in_page;
}

/// It gives null if the page has none, unless they are `needed` and there is room.
StoredMarks* marks_for(const Access& access, bool needed) {
  if (access.space == ptx::Space::Local) return &access.warp.records.stored_marks;
  auto& pages = access.warp.launch->records.stored_marks;
  if (const auto found = pages.find(access.page); found != pages.end()) return &found->second;
  return needed && pages.size() < kMaxMarkedPages && access.is_visible_to_others() ? &pages[access.page]
                                                                                   : nullptr;
}

}  // namespace

void store_marks(const Access& access, std::span<const Operand> values) {
  const ShadowFile& shadows = access.warp.frame->shadow;
  StoredMarks* marks = marks_for(access, false);
  for (uint32_t element = 0; element < values.size(); ++element) {
    const Operand& value = values[element];
    for (const uint32_t lane : each_lane(
             marks != nullptr && !marks->empty() ? access.lanes : access.lanes & shadows.marked(value))) {
      const Shadow shadow = shadows.get(value, lane);
      const uint64_t key = mark_key(access, lane, element * value.bytes);
      const bool has_terms = shadow.unset != 0 && shadow.terms != 0 && access.space == ptx::Space::Local;
      if ((shadow.overflow_at == nullptr && !has_terms) || value.bytes < 4) {
        if (marks != nullptr) marks->erase(key);
        continue;
      }
      if (marks == nullptr) marks = marks_for(access, true);
      if (marks != nullptr) {
        (*marks)[key] = {shadow.overflow_at, shadow.true_value, has_terms ? shadow.terms : 0,
                         access.warp.value(value, lane), value.bytes};
      }
    }
  }
}

void load_marks(const Access& access, std::span<const Operand> values) {
  const StoredMarks* marks = marks_for(access, false);
  ShadowFile& shadows = access.warp.frame->shadow;
  for (uint32_t element = 0; element < values.size() && marks != nullptr; ++element) {
    const Operand& value = values[element];
    for (const uint32_t lane : each_lane(access.lanes)) {
      const auto found = marks->find(mark_key(access, lane, element * value.bytes));
      if (found == marks->end() || found->second.bytes != value.bytes ||
          found->second.bits != access.warp.value(value, lane))
        continue;
      Shadow shadow = shadows.get(value, lane);
      shadow.overflow_at = found->second.overflow_at;
      shadow.true_value = found->second.true_value;
      shadow.terms = found->second.terms;
      shadows.set(value, lane, shadow);
    }
  }
}

void pass_marks(Warp& warp, uint32_t lane, uint32_t to, uint32_t from, uint32_t size) {
  StoredMarks& marks = warp.records.stored_marks;
  const auto at = [&](uint32_t offset) { return marks.lower_bound(stack_key(lane, offset)); };
  const StoredMarks passed(at(from), at(from + size));
  marks.erase(at(from), at(from + size));
  marks.erase(at(to), at(to + size));
  for (const auto& [key, mark] : passed) marks[key - from + to] = mark;
}

}  // namespace warpfuzz::checks
