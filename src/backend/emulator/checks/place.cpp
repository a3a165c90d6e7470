#include "backend/emulator/checks/place.hpp"

#include "backend/emulator/execution/warp.hpp"
#include "support/random.hpp"

namespace warpfuzz::checks {

using namespace emulator;

namespace {

void add_lines(const Instruction& in, Place& place) {
  const Function& function = *in.function;
  const Function::Source& source = function.sources[in.statement];
  const auto add = [&](uint64_t file, uint32_t line, bool is_users) {
    if (is_users && !place.is_users) place = {.is_users = true};
    if (is_users || place.hash == 0) place.hash = scramble(place.hash + (file << 32 | line));
  };
  if (source.location == ptx::kNone)
    add(ptx::kNone, source.ptx_line, !function.library_files.contains(ptx::kNone));
  for (uint32_t at = source.location; at != ptx::kNone; at = function.locations[at].inlined_at) {
    const ptx::Location& location = function.locations[at];
    add(location.file, location.line, !function.library_files.contains(location.file));
  }
}

}  // namespace

Place Place::with(const Place& other) const {
  return {scramble(hash) + other.hash, is_users || other.is_users};
}

Place place_of(const MemorySite& site) {
  Place place;
  add_lines(*site.instruction, place);
  for (const CallPath* path = site.path; path != nullptr && path->caller != nullptr; path = path->caller)
    add_lines(*path->call, place);
  return place;
}

Place place_of(const Instruction& in, const Frame* frame) {
  Place place;
  add_lines(in, place);
  // A call through a pointer has no path, so the frames say who made it. Those of a recursion add nothing.
  for (frame = frame_running(in, frame); frame != nullptr && frame->path == nullptr; frame = frame->caller) {
    if (frame->caller->function != frame->function) add_lines(*frame->call, place);
  }
  const CallPath* path = frame == nullptr ? nullptr : frame->path;
  for (; path != nullptr && path->caller != nullptr; path = path->caller) add_lines(*path->call, place);
  return place;
}

Place place_of(const Instruction& origin, const Instruction& use, const Frame* frame) {
  const Place made = place_of(origin, frame);
  return frame_running(origin, frame) != nullptr ? made : made.with(place_of(use, frame));
}

const Frame* frame_running(const Instruction& in, const Frame* frame) {
  while (frame != nullptr && frame->function != in.function) frame = frame->caller;
  return frame;
}

}  // namespace warpfuzz::checks
