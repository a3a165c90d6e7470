#include "harness/in_process/played.hpp"

#include <memory>

#include "device/host_frames/throw_site.hpp"
#include "support/strings.hpp"

namespace warpfuzz::in_process {

Played play(const std::function<void(Case&)>& body, const Script& script, RecorderSettings settings) {
  const auto trace = std::make_unique_for_overwrite<Trace>();
  CaseRecorder recorder(script, *trace, std::move(settings));
  Played played;
  try {
    Case c(recorder);
    device::call_noting_throws([&] { body(c); }, played.thrown_at);
    played.status = recorder.status();
  } catch (const CaseEnded&) {
    played.status = recorder.status();
  } catch (...) {
    played.thrown = std::current_exception();
  }
  played.choices = decode_choices(trace->choices.view());
  for (const std::string_view line : split_lines(trace->notes.view())) played.notes.emplace_back(line);
  return played;
}

}  // namespace warpfuzz::in_process
