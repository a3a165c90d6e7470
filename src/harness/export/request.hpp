#pragma once

#include <array>
#include <climits>
#include <string>

namespace warpfuzz {

inline constexpr const char* kReproducerFile = "reproducer.cu";

/// It asks the process that runs the kernels for a reproducer, by way of shared memory.
struct ExportRequest {
  ExportRequest() = default;
  /// Throws a `Refusal` if the folder already holds a reproducer.
  ExportRequest(const std::string& to_folder, const std::string& of_signature);

  bool is_made() const { return folder.front() != '\0'; }

  std::array<char, PATH_MAX> folder{};
  std::array<char, 4096> signature{};  ///< The first finding whose signature starts so is the one.
};

}  // namespace warpfuzz
