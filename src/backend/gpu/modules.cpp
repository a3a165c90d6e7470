#include "backend/gpu/modules.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "backend/gpu/edge_counters.hpp"
#include "backend/gpu/jit.hpp"
#include "ptx/fat_binary.hpp"
#include "ptx/image.hpp"
#include "ptx/parser.hpp"

namespace warpfuzz::gpu {
namespace {

constexpr size_t kCountersPerPiece = 4;

size_t bytes_of_counters(size_t count) {
  return (count + kCountersPerPiece - 1) / kCountersPerPiece * kCountersPerPiece * sizeof(uint32_t);
}

uint32_t attribute_of(CUfunction function, CUfunction_attribute attribute) {
  int value = 0;
  driver().cuFuncGetAttribute(&value, attribute, function);
  return static_cast<uint32_t>(value);
}

void add_parameter(KernelInfo& info, uint64_t offset, uint64_t size) {
  info.parameters.push_back({static_cast<uint32_t>(offset), static_cast<uint32_t>(size)});
  info.parameter_bytes = static_cast<uint32_t>(offset + size);
}

bool describe_from_ptx(const std::vector<ptx::Module>& units, std::string_view symbol, KernelInfo& info) {
  for (const ptx::Module& unit : units) {
    const auto syntax = std::ranges::find(unit.functions, symbol, &ptx::Function::name);
    if (syntax == unit.functions.end()) continue;
    info.required_block = syntax->required_threads;
    info.clusters = syntax->clusters;
    for (const ptx::Variable& parameter : syntax->parameters) {
      const uint64_t step = parameter.alignment;
      add_parameter(info, (info.parameter_bytes + step - 1) / step * step, parameter.size);
    }
    return true;
  }
  return false;
}

void describe_from_driver(CUfunction function, KernelInfo& info) {
  if (driver().parameter_info == nullptr) {
    throw Refusal(fmt::format(
        "{} has no PTX, and only a driver for CUDA 12.4 or later can tell its parameters", info.name));
  }
  size_t offset = 0;
  size_t size = 0;
  while (driver().parameter_info(function, info.parameters.size(), &offset, &size) == CUDA_SUCCESS)
    add_parameter(info, offset, size);
}

KernelInfo describe_kernel(CUfunction function, const std::vector<ptx::Module>& units,
                           const std::string& symbol) {
  KernelInfo info = {
      .name = demangle(symbol),
      .static_shared_bytes = attribute_of(function, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES),
      .local_bytes = attribute_of(function, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES),
      .max_threads_per_block = attribute_of(function, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK),
      .ptx_architecture = static_cast<int>(attribute_of(function, CU_FUNC_ATTRIBUTE_PTX_VERSION))};
  info.location.function = info.name;
  if (!describe_from_ptx(units, symbol, info)) describe_from_driver(function, info);
  return info;
}

}  // namespace

ModuleId Modules::load(const void* wrapper) {
  Module prepared;
  const std::vector<std::string> texts = ptx::registered_ptx(wrapper, architecture_);
  if (texts.empty() && coverage_ != nullptr && !machine_code_) {
    throw Refusal(
        "the kernels were built with no PTX, which coverage needs; build them with it, or give "
        "--machine-code to fuzz without");
  }
  prepare_ptx(prepared, texts);
  if (prepared.texts.empty() && ptx::is_home_made(wrapper)) {
    const std::string cubin = texts.size() == 1 ? ptx::registered_cubin(wrapper, architecture_) : "";
    const std::span<const std::byte> image = std::as_bytes(std::span(cubin));
    prepared.image.assign(image.begin(), image.end());
    if (cubin.empty()) prepared.texts = texts;
  } else if (prepared.texts.empty()) {
    const std::span<const std::byte> image = ptx::registered_image(wrapper);
    prepared.image.assign(image.begin(), image.end());
  }
  modules_.push_back(std::move(prepared));
  return static_cast<ModuleId>(modules_.size() - 1);
}

void Modules::prepare_ptx(Module& prepared, const std::vector<std::string>& texts) const {
  const bool counts = coverage_ != nullptr && !machine_code_;
  for (const std::string& text : texts) {
    if (!machine_code_) prepared.texts.push_back(text);
    try {
      prepared.units.push_back(ptx::parse_module(text));
    } catch (const Refusal&) {
      // The driver may know more PTX than the parser does.
      if (counts) throw;
    }
    if (!counts) continue;
    const std::string symbol = fmt::format("warpfuzz_edges_{}", prepared.units.size());
    CountedPtx counted = add_edge_counters(prepared.units.back(), symbol);
    prepared.texts.back() = std::move(counted.text);
    if (counted.edges.empty()) continue;
    auto* pinned = static_cast<uint32_t*>(allocate_pinned(bytes_of_counters(counted.edges.size())));
    prepared.counters.push_back({symbol, std::move(counted.edges), pinned});
  }
}

CUmodule Modules::handle(ModuleId id) {
  Module& used = module(id);
  if (used.handle != nullptr) return used.handle;
  // Counting takes registers, which must not make a launch fail.
  used.handle =
      used.texts.empty() ? load_image(used.image.data()) : load_ptx(used.texts, !used.counters.empty());
  for (Counters& counters : used.counters) counters.address = find_variable(id, counters.symbol).value_or(0);
  // A kernel may hand the host the address of a variable that the host never names.
  for (const ptx::Module& unit : used.units) {
    for (const ptx::Variable& variable : unit.variables) {
      if (variable.space == ptx::Space::Global && !variable.name.starts_with('$'))
        find_variable(id, variable.name);
    }
  }
  return used.handle;
}

void Modules::reset(ModuleId id) {
  Module& used = module(id);
  if (used.handle == nullptr || used.is_kept) return;
  driver().cuModuleUnload(std::exchange(used.handle, nullptr));
  used.has_counts = false;
  for (const DeviceAddress address : std::exchange(used.variables, {})) variables_.erase(address);
  for (Kernel& entry : kernels_) {
    if (entry.module == id) entry.handle = nullptr;
  }
}

std::optional<DeviceAddress> Modules::find_variable(ModuleId id, std::string_view symbol) {
  const std::string name(symbol);
  CUdeviceptr address = 0;
  size_t size = 0;
  const CUresult result = driver().cuModuleGetGlobal.attempt(&address, &size, handle(id), name.c_str());
  if (result == CUDA_ERROR_NOT_FOUND) return std::nullopt;
  if (result != CUDA_SUCCESS) throw DriverError("cuModuleGetGlobal", result);
  if (!variables_.contains(address)) {
    variables_[address] = {address, size, {.kind = MemoryKind::Variable, .name = demangle(name)}};
    module(id).variables.push_back(address);
  }
  return address;
}

Allocation* Modules::variable_at(DeviceAddress address) {
  const auto after = variables_.upper_bound(address);
  if (after == variables_.begin()) return nullptr;
  Allocation& variable = std::prev(after)->second;
  return address - variable.base < variable.size ? &variable : nullptr;
}

std::optional<KernelId> Modules::find_kernel(ModuleId id, std::string_view symbol) {
  const std::string name(symbol);
  if (const auto known = kernel_ids_.find({id, name}); known != kernel_ids_.end()) return known->second;
  CUfunction found = nullptr;
  const CUresult result = driver().cuModuleGetFunction.attempt(&found, handle(id), name.c_str());
  if (result == CUDA_ERROR_NOT_FOUND) return std::nullopt;
  if (result != CUDA_SUCCESS) throw DriverError("cuModuleGetFunction", result);
  kernels_.push_back({id, name, entry_edge(name), describe_kernel(found, module(id).units, name)});
  return kernel_ids_[{id, name}] = static_cast<KernelId>(kernels_.size() - 1);
}

CUfunction Modules::function(KernelId id, uint64_t dynamic_shared_bytes) {
  Kernel& used = kernel(id);
  if (used.handle == nullptr) {
    driver().cuModuleGetFunction(&used.handle, handle(used.module), used.symbol.c_str());
    used.dynamic_shared_bytes = attribute_of(used.handle, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);
  }
  if (dynamic_shared_bytes > used.dynamic_shared_bytes) {
    driver().cuFuncSetAttribute(used.handle, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                static_cast<int>(dynamic_shared_bytes));
    used.dynamic_shared_bytes = dynamic_shared_bytes;
  }
  return used.handle;
}

void Modules::count_launch(KernelId id) {
  if (coverage_ == nullptr) return;
  add_count(kernel(id).entry_edge, 1);
  module(kernel(id).module).has_counts = true;
}

void Modules::collect_counts(Sweeper& sweeper) {
  for (const Module& used : modules_) {
    for (const Counters& counters : used.counters) {
      if (!used.has_counts || counters.address == 0) continue;
      sweeper.collect(counters.address, counters.address + bytes_of_counters(counters.edges.size()),
                      counters.pinned);
    }
  }
}

void Modules::add_counts() {
  for (Module& used : modules_) {
    if (!std::exchange(used.has_counts, false)) continue;
    for (const Counters& counters : used.counters) {
      for (size_t i = 0; i < counters.edges.size(); ++i) {
        if (counters.pinned[i] != 0) add_count(counters.edges[i], std::exchange(counters.pinned[i], 0));
      }
    }
  }
}

void Modules::add_count(uint32_t edge, uint32_t count) {
  uint8_t& total = coverage_->edges[edge % Coverage::kEdgeCount];
  total = static_cast<uint8_t>(std::min<uint64_t>(uint64_t{total} + count, UINT8_MAX));
}

}  // namespace warpfuzz::gpu
