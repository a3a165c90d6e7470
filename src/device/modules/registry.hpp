#pragma once

#include <deque>
#include <mutex>
#include <optional>
#include <unordered_map>
#include <vector>

namespace warpfuzz::device {

struct ManagedVariable {
  void** host_pointer;  ///< Host code reaches the variable through this.
  const char* name;
  size_t size;
};

struct FatBinary {
  const void* wrapper = nullptr;
  std::vector<ManagedVariable> managed_variables;
  std::vector<const char*> kernels;  ///< These are the kernels' symbols.
  bool used_by_host = false;  ///< Host code has asked for its managed variables, and will not ask again.
  bool is_library = false;    ///< The program has loaded it by a call, and nvcc's start-up code has not.
  bool unloaded = false;      ///< After `dlclose` or `exit`, its wrapper and names may be gone.
};

struct RegisteredSymbol {
  FatBinary* binary;
  const char* name;
};

/// What nvcc's start-up code announces. It only records, and is never destroyed, so it is safe before `main`
/// and during `exit`.
class Registry {
 public:
  FatBinary& add_binary(const void* wrapper);
  void add_kernel(const void* host_stub, RegisteredSymbol symbol);
  void add_variable(const void* host_shadow, RegisteredSymbol symbol);

  std::optional<RegisteredSymbol> kernel(const void* host_stub) const;
  std::optional<RegisteredSymbol> variable(const void* host_shadow) const;
  std::vector<FatBinary*> binaries();
  std::vector<FatBinary*> binaries_used_by_host();

 private:
  using Symbols = std::unordered_map<const void*, RegisteredSymbol>;
  void add(Symbols& symbols, const void* address, RegisteredSymbol symbol);
  std::optional<RegisteredSymbol> find(const Symbols& symbols, const void* address) const;

  mutable std::mutex mutex_;
  std::deque<FatBinary> binaries_;
  Symbols kernels_;
  Symbols variables_;
};

Registry& registry();

}  // namespace warpfuzz::device
