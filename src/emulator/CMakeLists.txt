# The checkers observe the emulator from inside, so the two are one library.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp ../checks/*.cpp)
add_library(warpfuzz_emulator STATIC ${sources})
target_link_libraries(warpfuzz_emulator PUBLIC warpfuzz_common PRIVATE warpfuzz_ptx PkgConfig::lz4)

# Registers and device memory are read as whatever type an instruction names, and each float operation must round
# as written.
target_compile_options(warpfuzz_emulator PRIVATE
  -fno-strict-aliasing -ffp-contract=off -fno-math-errno -fno-trapping-math -fno-semantic-interposition
  $<$<NOT:$<CONFIG:Debug>>:-O3>)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  # Generic tuning splits 256-bit loads and copies. This adds no instruction that an older processor lacks.
  target_compile_options(warpfuzz_emulator PRIVATE -mtune=skylake)
endif()
