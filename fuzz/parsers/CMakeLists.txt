# The fuzzers of warpfuzz's own parsers. This is a project of its own, which needs Clang but no CUDA, so that it
# compiles only what they reach. ci/fuzz-parsers builds and runs it.
cmake_minimum_required(VERSION 3.22)
project(warpfuzz_parser_fuzzers LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(formats REQUIRED IMPORTED_TARGET libarchive libelf libzstd liblz4)

set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
add_compile_options(${sanitizers} -fsanitize=fuzzer-no-link -gline-tables-only -D_GLIBCXX_ASSERTIONS
                    -fno-strict-aliasing -ffp-contract=off -Wno-pass-failed -ffunction-sections)
# Dropping the functions that nothing calls also drops their need for the rest of warpfuzz.
add_link_options(${sanitizers} -fsanitize=fuzzer LINKER:--gc-sections,-z,start-stop-gc)

get_filename_component(src ../../src ABSOLUTE)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS "${src}/support/*.cpp" "${src}/model/*.cpp" "${src}/formats/*.cpp"
     "${src}/ptx/*.cpp")
list(FILTER sources EXCLUDE REGEX "/without_libarchive\\.cpp$")
foreach(source
    cases/artefact cases/script backend/allocation backend/backend backend/tensor_map backend/texture
    backend/transcript/transcriber reports/output/mutants harness/mutation/line_selection
    cases/case_file cases/choice cases/digest cases/literals/held_literal cases/literals/text cli/values
    backend/gpu/edge_counters reports/output/json reports/records/record_json reports/records/records reports/signature
    reports/suppressions)
  list(APPEND sources "${src}/${source}.cpp")
endforeach()
add_library(parsers STATIC ${sources})
target_include_directories(parsers PUBLIC "${src}" "${src}/include" ../../tests)
target_link_libraries(parsers PUBLIC fmt::fmt nlohmann_json::nlohmann_json PkgConfig::formats)
target_precompile_headers(parsers PRIVATE
  <algorithm> <cmath> <deque> <functional> <map> <memory> <optional> <set> <span> <string> <vector> <fmt/core.h>)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS "${src}/backend/emulator/*.cpp")
add_library(emulator STATIC ${sources})
target_link_libraries(emulator PUBLIC parsers)
target_precompile_headers(emulator REUSE_FROM parsers)

file(GLOB harnesses CONFIGURE_DEPENDS *_fuzzer.cpp)
foreach(harness IN LISTS harnesses)
  get_filename_component(name "${harness}" NAME_WE)
  add_executable(${name} "${harness}")
  target_link_libraries(${name} PRIVATE parsers)
endforeach()
target_sources(kernel_fuzzer PRIVATE ptx_mutator.cpp)
target_link_libraries(kernel_fuzzer PRIVATE emulator)
