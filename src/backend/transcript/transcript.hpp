#pragma once

#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "backend/backend.hpp"

/// A transcript is all that the emulator was asked to do, in terms that hold for any device.
namespace warpfuzz::transcript {

struct Buffer {
  std::string name;
  uint64_t size = 0;
  /// A variable has these two.
  std::optional<ModuleId> module;
  std::string symbol;
  std::string obstacle;  ///< If a reproducer cannot make it, this names what it is.
};

/// A byte of a buffer, or an address that was computed from the buffer's.
struct Place {
  size_t buffer = 0;
  int64_t offset = 0;
};

/// Bytes that differ from one device to the next: a pointer, or a tensor map with its pointer.
struct Relocation {
  uint64_t offset = 0;
  Place to;
  std::optional<TensorMap> map;
};

struct Data {
  std::string bytes;
  std::vector<Relocation> relocations;
};

/// Rows of device memory. The data that go with them have no gaps.
struct Rows {
  Place first;
  uint64_t width = 0;
  uint64_t height = 1;
  uint64_t pitch = 0;
};

struct Upload {
  Rows to;
  Data data;
};
struct Fill {
  Rows to;
  std::string period;
};
struct Copy {
  Rows to;
  Rows from;
};
struct Download {
  Rows from;
  Data data;
  uintptr_t host = 0;  ///< The rows went here, and this far apart.
  uint64_t host_pitch = 0;
};
struct Launch {
  KernelId kernel{};
  LaunchShape shape;
  std::optional<Dim3> cluster;
  bool is_cooperative = false;
  bool is_dependent = false;
  std::vector<Data> arguments;
};
struct Free {
  size_t buffer = 0;
};
/// The host waits for the step's `after`.
struct Wait {};

struct Step {
  std::variant<Upload, Fill, Copy, Download, Launch, Free, Wait> action;
  Ticket ticket;  ///< A step that is in no queue has none, and is complete before the next one starts.
  std::vector<Ticket> after;
};

struct Kernel {
  ModuleId module{};
  std::string symbol;
  KernelInfo info;
  bool uses_variables = false;
};

struct Module {
  std::vector<std::string_view> units;  ///< The emulator owns these texts of PTX.
  std::vector<std::string_view> variables;
  std::string obstacle;
};

/// The part of a download that a comparison has found wrong.
struct WrongElement {
  size_t step = 0;
  uint64_t offset = 0;
  uint64_t size = 0;
};

struct Transcript {
  std::vector<Buffer> buffers;
  std::map<ModuleId, Module> modules;
  std::map<KernelId, Kernel> kernels;
  std::map<Limit, uint64_t> limits;
  std::vector<Step> steps;
  std::optional<WrongElement> wrong_element;
  std::string obstacle;  ///< If the steps are not the whole story, this names what is missing.
};

}  // namespace warpfuzz::transcript
