#pragma once

#include <string_view>

#include "backend/transcript/transcriber.hpp"
#include "harness/export/request.hpp"

namespace warpfuzz {

/// Writes a program that does, with nvcc alone, what the emulator had done when it came to a finding.
class Exporter {
 public:
  explicit Exporter(const ExportRequest& request) : request_(request) {}

  /// Give it to the emulator before the first CUDA call.
  transcript::Transcriber& transcriber() { return transcriber_; }

  /// Writes the reproducer if this is the finding that was asked for, and none is there yet. Throws a
  /// `Refusal` that names what a reproducer cannot hold.
  void offer(const Finding& finding);

 private:
  ExportRequest request_;
  transcript::Transcriber transcriber_;
};

/// Gives the text of prelude.cuh.
std::string_view reproducer_prelude();

}  // namespace warpfuzz
