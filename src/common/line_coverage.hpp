#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

namespace warpfuzz {

/// The source lines that the launched kernels have code for, and which of them some thread has reached. Lines
/// of the toolkit's and the system's headers are left out.
class LineCoverage {
 public:
  using Lines = std::map<uint32_t, bool>;  ///< Whether each was reached.
  using Files = std::map<std::string, Lines, std::less<>>;

  /// A line that has been reached stays so. Returns whether that was news.
  bool add(std::string_view file, uint32_t line, bool reached);
  void merge(const LineCoverage& other);

  /// By the path that the compiler recorded.
  const Files& files() const { return files_; }
  bool empty() const { return files_.empty(); }
  uint64_t total() const;
  uint64_t reached() const;

  /// For passing between processes.
  std::string encode() const;
  /// Stops at the first byte that `encode` could not have written.
  static LineCoverage decode(std::string_view bytes);

 private:
  Files files_;
};

}  // namespace warpfuzz
