#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <string>

/// A test of the suite `StandIn/...` runs on the emulated driver, and its twin in `Hardware/...` on a GPU.
namespace warpfuzz::testing {

enum class Driver : uint8_t { StandIn, Hardware };

// Both are found from the test's own place, so that a packed copy works anywhere.
std::filesystem::path build_folder();
std::filesystem::path source_folder();

/// Holds the emulated libcuda.so.1.
std::filesystem::path stand_in_folder();

/// Why tests cannot use that driver; empty if they can. With WARPFUZZ_REQUIRE_GPU set, that fails the test
/// too.
std::string why_unavailable(Driver driver);
/// The same for a test that loads the driver itself, which a process does only once.
std::string why_unavailable_in_process(Driver driver);
std::string file_of(Driver driver);

}  // namespace warpfuzz::testing

#define WARPFUZZ_ON_BOTH_DRIVERS(Suite)                                                              \
  INSTANTIATE_TEST_SUITE_P(StandIn, Suite, ::testing::Values(::warpfuzz::testing::Driver::StandIn)); \
  INSTANTIATE_TEST_SUITE_P(Hardware, Suite, ::testing::Values(::warpfuzz::testing::Driver::Hardware))
