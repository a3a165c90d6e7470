#pragma once

#include <deque>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>

#include "backend/allocation.hpp"
#include "device/handles.hpp"
#include "device/modules/registry.hpp"
#include "ptx/image.hpp"

namespace warpfuzz::device {

struct Context;

/// Code that the program has loaded by a call. It is registered as nvcc's start-up code would do it, so both
/// APIs can launch its kernels. The driver's *module* is a library that belongs to one context.
class Library {
 public:
  explicit Library(ptx::Units units);

  /// A kernel's handle, which serves as its host stub does for a kernel of nvcc's.
  const void* kernel(std::string_view name, int architecture) const;
  std::vector<const void*> kernels() const;
  /// The storage of a variable on the current device.
  const Allocation& variable(Context& context, std::string_view name) const;

  ContextHandle owner = nullptr;

 private:
  friend class Libraries;

  void add_symbols(const std::string& text);

  ptx::Image image_;
  FatBinary& binary_;
  std::set<std::string, std::less<>> kernels_;
  /// A `__managed__` variable's value is its address.
  std::map<std::string, void*, std::less<>> variables_;
};

/// Like the registry, this is never destroyed, and outlives a change of the device model. It is used under
/// the core's lock.
class Libraries {
 public:
  /// Without an `owner`, every context can use it.
  Library& load(Context& context, ptx::Units units, ContextHandle owner);
  void unload(Library& library);
  void unload_modules_of(ContextHandle owner);

  /// A library's handle is its address.
  Library& at(const void* handle);
  /// It gives null for a kernel of nvcc's, or of a library that has been unloaded.
  Library* holding(const void* kernel);

 private:
  Library& add(ptx::Units units);

  std::deque<Library> all_;
  std::set<const void*> handles_;
  std::unordered_map<const FatBinary*, Library*> by_binary_;
  /// Back ends never forget a module, so a program that loads the same code again and again gets the same
  /// one.
  std::vector<Library*> spare_;
};

Libraries& libraries();

/// Reads what a program hands over as code, for the current model. Without a size, the image must tell its
/// own.
ptx::Units read_image(Context& context, const void* image, std::optional<size_t> size);
ptx::Units read_image_file(Context& context, const char* path);
/// Keeps the kernels to so many registers each, unless that is zero.
void cap_registers(Context& context, ptx::Units& units, uint32_t registers);
/// Gives an image that holds all the units, as a linker's result would.
std::string pack_linked(const ptx::Units& units);
/// Notes the PTX that a compiler in this process made a cubin from. It needs no lock.
void remember_ptx(std::string_view cubin, std::string text);

}  // namespace warpfuzz::device
