#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

namespace warpfuzz {

/// A `KernelSource` names a kernel and the line where its code starts. The file is empty without line
/// information.
struct KernelSource {
  std::string file;
  std::string name;  ///< The name is demangled.
  uint32_t line = 0;

  auto operator<=>(const KernelSource&) const = default;
};

/// Kernels and the source lines that they have code for, and which of them were launched and reached. Lines
/// of the toolkit's and the system's headers are left out.
class LineCoverage {
 public:
  using Lines = std::map<uint32_t, bool>;  ///< The value says whether the line was reached.
  using Files = std::map<std::string, Lines, std::less<>>;

  using Kernels = std::map<KernelSource, bool>;  ///< The value says whether the kernel was launched.

  /// A line that has been reached stays so. Returns whether that was news.
  bool add(std::string_view file, uint32_t line, bool reached);
  /// A kernel that has been launched stays so.
  void add(const KernelSource& kernel, bool launched) { kernels_[kernel] |= launched; }
  void merge(const LineCoverage& other);

  /// Returns the lines of each file, by the path that the compiler recorded.
  const Files& files() const { return files_; }
  const Kernels& kernels() const { return kernels_; }
  bool empty() const { return files_.empty() && kernels_.empty(); }
  uint64_t total() const;
  uint64_t reached() const;
  /// Counts the kernels that were never launched.
  uint64_t unlaunched() const;

  /// Encodes the coverage for passing between processes.
  std::string encode() const;
  /// Stops at the first byte that `encode` could not have written.
  static LineCoverage decode(std::string_view bytes);

 private:
  Files files_;
  Kernels kernels_;
};

}  // namespace warpfuzz
