#pragma once

#include <cstdint>
#include <map>
#include <unordered_map>
#include <vector>

#include "device/handles.hpp"

namespace warpfuzz::device {

/// The contexts that the driver API shows, and each thread's stack of them. A context only says which device
/// is current and who owns what. The contexts of one device share its addresses, default streams and limits.
class DriverContexts {
 public:
  struct Entry {
    int device = 0;
    bool is_active = false;  ///< A primary context keeps its handle while it is not.
    unsigned flags = 0;      ///< A primary context has its device's instead.
    uint64_t retains = 0;
    bool is_held_by_runtime = false;
  };
  enum class Kind : uint8_t { Memory, Stream, Event };
  struct Resource {
    Kind kind;
    uintptr_t handle;
  };

  explicit DriverContexts(int devices);

  static ContextHandle primary_of(int device);
  bool is_primary(ContextHandle handle) { return handle == primary_of(at(handle).device); }
  ContextHandle create(int device, unsigned flags);
  Entry& at(ContextHandle handle);
  /// Whether another context of its device is active.
  bool has_sibling(ContextHandle handle);
  /// Ends a context, and returns what it owned.
  std::vector<Resource> end(ContextHandle handle);

  /// The calling thread's context, which must be active.
  ContextHandle current();
  void push(ContextHandle handle);
  ContextHandle pop();
  /// Replaces the top of the thread's stack. A null handle only removes it.
  void set_current(ContextHandle handle);
  /// The runtime starts a primary context when it needs one, and takes that of `device` if the thread has
  /// none.
  void start_for_runtime(int device);

  /// Gives a new resource to the current context.
  void adopt(Kind kind, const void* handle);
  void disown(const void* handle) { owners_.erase(reinterpret_cast<uintptr_t>(handle)); }
  /// It gives null for what belongs to no context.
  ContextHandle owner_of(const void* handle) const;

 private:
  struct Owner {
    ContextHandle context;
    Kind kind;
  };

  std::map<ContextHandle, Entry> entries_;
  std::unordered_map<uintptr_t, Owner> owners_;
};

}  // namespace warpfuzz::device
