#pragma once

#include "instructions/forms.hpp"

namespace warpfuzz::testing {

/// What a GPU gave for one form.
struct Recording {
  uint32_t digest = 0;                       ///< Of all the results.
  std::vector<std::vector<uint64_t>> cases;  ///< The results of the first few cases, or of all.
};

/// `results` are laid out as the kernel leaves them, here and below.
uint32_t digest_of(std::span<const uint64_t> results);

/// The form's name, its digest and the results of as many cases as fit in a short line, or of all.
std::string recording_line(const Form& form, std::span<const uint64_t> results, bool all_cases);
/// By the form's name.
std::map<std::string, Recording> read_recordings(const std::filesystem::path& file);

/// Empty if `results` agree with the recording. Else it names the form and the first cases that differ.
std::string describe_differences(const Form& form, const Recording& recorded,
                                 std::span<const uint64_t> results);

}  // namespace warpfuzz::testing
