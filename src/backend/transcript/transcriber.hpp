#pragma once

#include <map>
#include <span>

#include "backend/transcript/transcript.hpp"
#include "ptx/syntax.hpp"

namespace warpfuzz::transcript {

/// Writes a transcript as the emulator tells it of its work. Pinned and managed memory that a kernel can
/// reach becomes a buffer like any other, and what the host writes there becomes uploads.
class Transcriber {
 public:
  Transcript& transcript() { return transcript_; }

  void attach(Backend& backend) { backend_ = &backend; }
  void allocate(const Allocation& allocation);
  void map_host(DeviceAddress base, std::byte* backing, uint64_t size, MemoryKind kind);
  void add_module(ModuleId id, const std::vector<ptx::Module>& units);
  /// Call it for a kernel's own function, and then for each that it may call.
  void add_function(KernelId id, ModuleId module, const KernelInfo& info, const ptx::Function& function);
  void name_variable(DeviceAddress address, ModuleId module, std::string_view symbol);
  void release(DeviceAddress base);
  /// Forgets all the steps so far.
  void reset() { transcript_.steps.clear(); }
  void encode(const TensorMap& map) { tensor_maps_.push_back(map); }
  void write_repeating(DeviceAddress to, uint64_t size, std::span<const std::byte> period);
  void wait(std::span<const Ticket> tickets);
  /// Call it before the request is carried out, so that a finding's own launch is there.
  void start(Ticket ticket, const Request& request, std::span<const Ticket> after);
  /// Call it whenever the device may have written the host's memory.
  void finish(const OperationResult& result);

  /// `element` lies in the host's memory.
  void note_wrong_element(std::span<const std::byte> element);
  /// Adds a download of each buffer that the host reads in place.
  void download_host_buffers();

 private:
  struct HostMemory {
    std::byte* backing = nullptr;
    uint64_t size = 0;
    bool is_managed = false;
    std::optional<size_t> buffer;
    /// These are its pages as the device last left them. One that nothing has touched is empty.
    std::vector<std::string> last_seen;

    std::string_view page(size_t index) const;
  };

  void add(Step step, uint64_t bytes = 0);
  void add_launch(const LaunchRequest& request, Step step);
  void add_copy(const CopyRequest& copy, Step step);
  void upload_host_writes();
  std::optional<Place> place_of(DeviceAddress address);
  std::optional<Rows> rows_of(const Pitched& side, uint64_t slice, Extent extent);
  std::optional<Place> pointer_to(DeviceAddress address, bool may_stray);
  Data with_relocations(std::string bytes, bool is_argument);

  Backend* backend_ = nullptr;
  Transcript transcript_;
  std::map<DeviceAddress, size_t> buffer_at_;
  std::map<DeviceAddress, HostMemory> host_memory_;
  std::vector<TensorMap> tensor_maps_;
  uint64_t kept_bytes_ = 0;
};

}  // namespace warpfuzz::transcript
