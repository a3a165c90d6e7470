file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(warpfuzz_emulator STATIC ${sources})
target_link_libraries(warpfuzz_emulator PUBLIC warpfuzz_backend PRIVATE warpfuzz_ptx PkgConfig::lz4)

# These families each have an `add` or a `multiply` of their own, which must not overload the others'. The loads and
# stores take long to compile.
foreach(family atomic floating half loads matrix_product stores vector_conversions video warpgroup_product)
  set_source_files_properties(instructions/${family}.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endforeach()

# Registers and device memory are read as whatever type an instruction names, and each float operation must round
# as written.
target_compile_options(warpfuzz_emulator PRIVATE
  -fno-strict-aliasing -ffp-contract=off -fno-math-errno -fno-trapping-math -fno-semantic-interposition
  $<$<NOT:$<CONFIG:Debug>>:-O3>)
# GCC stops inlining once a translation unit has grown by a share, which a whole folder reaches before its hot loops.
target_compile_options(warpfuzz_emulator PRIVATE $<$<CXX_COMPILER_ID:GNU>:--param=inline-unit-growth=150>)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  # Generic tuning splits 256-bit loads and copies. This adds no instruction that an older processor lacks.
  target_compile_options(warpfuzz_emulator PRIVATE -mtune=skylake)
endif()
