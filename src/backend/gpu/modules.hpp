#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "backend/backend.hpp"
#include "backend/gpu/sweeper.hpp"
#include "ptx/syntax.hpp"

namespace warpfuzz::gpu {

/// The program's modules, kernels and variables on the card, and their edge counters.
class Modules {
 public:
  /// Without `coverage`, nothing is counted.
  Modules(int architecture, bool machine_code, Coverage* coverage)
      : architecture_(architecture), machine_code_(machine_code), coverage_(coverage) {}

  ModuleId load(const void* wrapper);
  /// Loads it afresh when it is next used, unless the host holds the address of one of its variables.
  void reset(ModuleId id);
  void keep(ModuleId id) { module(id).is_kept = true; }

  std::optional<DeviceAddress> find_variable(ModuleId id, std::string_view symbol);
  Allocation* variable_at(DeviceAddress address);

  std::optional<KernelId> find_kernel(ModuleId id, std::string_view symbol);
  const KernelInfo& info(KernelId id) { return kernel(id).info; }
  /// The kernel, allowed as much dynamic shared memory as the runtime has allowed it.
  CUfunction function(KernelId id, uint64_t dynamic_shared_bytes);

  void count_launch(KernelId id);
  /// Asks the sweeper for the counters, which `add_counts` adds to the coverage once it has run.
  void collect_counts(Sweeper& sweeper);
  void add_counts();

 private:
  struct Counters {
    std::string symbol;
    std::vector<uint32_t> edges;
    uint32_t* pinned = nullptr;
    DeviceAddress address = 0;
  };
  struct Module {
    std::vector<ptx::Module> units;  ///< None if there is no PTX that can be read.
    std::vector<std::string> texts;  ///< These are compiled. Without any, `image` is loaded.
    std::vector<std::byte> image;
    std::vector<Counters> counters;
    CUmodule handle = nullptr;
    std::vector<DeviceAddress> variables;
    bool is_kept = false;
    bool has_counts = false;
  };
  struct Kernel {
    ModuleId module;
    std::string symbol;
    uint32_t entry_edge = 0;
    KernelInfo info;
    CUfunction handle = nullptr;
    uint64_t dynamic_shared_bytes = 0;
  };

  Module& module(ModuleId id) { return modules_.at(static_cast<size_t>(id)); }
  Kernel& kernel(KernelId id) { return kernels_.at(static_cast<size_t>(id)); }
  void prepare_ptx(Module& prepared, const std::vector<std::string>& texts) const;
  CUmodule handle(ModuleId id);
  void add_count(uint32_t edge, uint32_t count);

  int architecture_;
  bool machine_code_;
  Coverage* coverage_;
  std::deque<Module> modules_;
  std::deque<Kernel> kernels_;
  std::map<std::pair<ModuleId, std::string>, KernelId> kernel_ids_;
  std::map<DeviceAddress, Allocation> variables_;
};

}  // namespace warpfuzz::gpu
