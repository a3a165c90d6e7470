#include "device/modules/libraries.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <mutex>

#include "device/context.hpp"
#include "ptx/cubin.hpp"
#include "ptx/fat_binary.hpp"
#include "ptx/parser.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"

namespace warpfuzz::device {
namespace {

constexpr size_t kMaxImageFileBytes = size_t{1} << 30;

struct CompiledCode {
  std::mutex mutex;
  std::map<std::string, std::string, std::less<>> ptx_by_cubin;
};

CompiledCode& compiled_code() {
  static auto* const instance = new CompiledCode;
  return *instance;
}

std::string remembered_ptx(std::string_view cubin) {
  CompiledCode& code = compiled_code();
  const std::lock_guard lock(code.mutex);
  const auto found = code.ptx_by_cubin.find(cubin);
  return found == code.ptx_by_cubin.end() ? "" : found->second;
}

bool is_managed(const ptx::Module& unit, const ptx::Variable& variable) {
  const std::string_view before(unit.text->data(), variable.name.begin());
  return variable.space == ptx::Space::Global &&
         before.find(".managed", before.rfind(".global")) != std::string_view::npos;
}

/// A program need not unload its libraries, and its destructors may still use them.
void announce_libraries_at_exit() {
  [[maybe_unused]] static const int registered = std::atexit([] {
    for (const FatBinary* binary : registry().binaries()) {
      if (binary->is_library) announce_unload(*binary);
    }
  });
}

}  // namespace

Library::Library(ptx::Units units)
    : image_(std::move(units)), binary_(registry().add_binary(image_.wrapper())) {
  binary_.is_library = binary_.unloaded = true;
}

void Library::add_symbols(const std::string& text) {
  const ptx::Module unit = ptx::parse_module(text);
  for (const ptx::Function& function : unit.functions) {
    if (!function.is_kernel) continue;
    const auto [name, is_new] = kernels_.emplace(function.name);
    if (is_new) registry().add_kernel(&*name, {&binary_, name->c_str()});
  }
  for (const ptx::Variable& variable : unit.variables) {
    if (variable.space == ptx::Space::Shared || variable.linkage == ptx::Linkage::Extern) continue;
    const auto [entry, is_new] = variables_.emplace(variable.name, nullptr);
    if (is_new && is_managed(unit, variable))
      binary_.managed_variables.push_back({&entry->second, entry->first.c_str(), variable.size});
  }
}

const void* Library::kernel(std::string_view name, int architecture) const {
  if (const auto found = kernels_.find(name); found != kernels_.end()) return &*found;
  if (ptx::register_counts(ptx::registered_cubin(image_.wrapper(), architecture)).contains(name))
    throw Refusal(fmt::format("the loaded code has no PTX for {}; build all its files with -lineinfo",
                              demangle(std::string(name))));
  throw ApiError{Error::SymbolNotFound};
}

std::vector<const void*> Library::kernels() const {
  std::vector<const void*> handles;
  handles.reserve(kernels_.size());
  for (const std::string& name : kernels_) handles.push_back(&name);
  return handles;
}

const Allocation& Library::variable(Context& context, std::string_view name) const {
  require(!kernels_.contains(name));
  require(variables_.contains(name), Error::SymbolNotFound);
  Backend& backend = context.platform.backend();
  const ModuleId module = context.modules.load(binary_, context.device());
  const std::optional<DeviceAddress> address = backend.find_variable(module, name);
  if (!address) throw ApiError{Error::SymbolNotFound};
  return *backend.find(*address);
}

Library& Libraries::add(ptx::Units units) {
  Library& library = all_.emplace_back(std::move(units));
  by_binary_[&library.binary_] = &library;
  announce_libraries_at_exit();
  return library;
}

Library& Libraries::load(Context& context, ptx::Units units, ContextHandle owner) {
  const auto spare =
      std::ranges::find_if(spare_, [&](const Library* old) { return old->image_.units() == units; });
  const bool is_new = spare == spare_.end();
  Library& library = is_new ? add(std::move(units)) : **spare;
  if (is_new) {
    for (const std::string& text :
         ptx::extract_registered_ptx(library.image_.wrapper(), context.platform.model().architecture()))
      library.add_symbols(text);
  } else {
    spare_.erase(spare);
    // Work of its earlier life may still use its variables.
    if (!library.variables_.empty() || context.platform.capabilities().runs_unattended)
      context.streams.synchronize_devices(kEveryDevice, context.call());
    context.modules.reset(library.binary_);
  }
  library.owner = owner;
  library.binary_.unloaded = false;
  handles_.insert(&library);
  return library;
}

void Libraries::unload(Library& library) {
  device::unload(library.binary_);
  handles_.erase(&library);
  // The host may still hold the address of a managed variable.
  if (library.binary_.managed_variables.empty()) spare_.push_back(&library);
}

void Libraries::unload_modules_of(ContextHandle owner) {
  for (Library& library : all_) {
    if (library.owner == owner && !library.binary_.unloaded) unload(library);
  }
}

Library& Libraries::at(const void* handle) {
  require(handles_.contains(handle), Error::InvalidResourceHandle);
  return *static_cast<Library*>(const_cast<void*>(handle));
}

Library* Libraries::holding(const void* kernel) {
  const std::optional<RegisteredSymbol> symbol = registry().kernel(kernel);
  return symbol && symbol->binary->is_library && !symbol->binary->unloaded ? by_binary_.at(symbol->binary)
                                                                           : nullptr;
}

Libraries& libraries() {
  static auto* const instance = new Libraries;
  return *instance;
}

ptx::Units read_image(Context& context, const void* image, std::optional<size_t> size) {
  require(image != nullptr);
  ptx::Units units = ptx::read_units(static_cast<const char*>(image), size,
                                     context.platform.model().architecture(), remembered_ptx);
  require(!units.empty(), Error::InvalidKernelImage);
  return units;
}

ptx::Units read_image_file(Context& context, const char* path) {
  const std::string bytes = read_if_present(&required(path), kMaxImageFileBytes);
  require(!bytes.empty(), Error::FileNotFound);
  return read_image(context, bytes.data(), bytes.size());
}

void cap_registers(Context& context, ptx::Units& units, uint32_t registers) {
  if (registers != 0) ptx::cap_registers(units, context.platform.model().architecture(), registers);
}

std::string pack_linked(const ptx::Units& units) { return ptx::pack_units(units); }

void remember_ptx(std::string_view cubin, std::string text) {
  CompiledCode& code = compiled_code();
  const std::lock_guard lock(code.mutex);
  code.ptx_by_cubin.emplace(cubin.substr(0, ptx::cubin_size(cubin.data(), cubin.size())), std::move(text));
}

}  // namespace warpfuzz::device
