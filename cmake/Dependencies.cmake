# Defines PkgConfig::NAME. The cache entries carry warpfuzz's name, since a parent project may ask for the same module.
function(warpfuzz_find_module name module)
  pkg_check_modules(WARPFUZZ_${name} ${ARGN} IMPORTED_TARGET ${module})
  if(TARGET PkgConfig::WARPFUZZ_${name} AND NOT TARGET PkgConfig::${name})
    add_library(PkgConfig::${name} ALIAS PkgConfig::WARPFUZZ_${name})
  endif()
endfunction()

# A parent project may have built one of these itself.
macro(warpfuzz_find_package target package)
  if(NOT TARGET ${target})
    find_package(${package} ${ARGN})
  endif()
endmacro()

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
warpfuzz_find_package(fmt::fmt fmt REQUIRED)
warpfuzz_find_package(nlohmann_json::nlohmann_json nlohmann_json REQUIRED)
warpfuzz_find_package(CLI11::CLI11 CLI11 REQUIRED)
warpfuzz_find_package(rapidcheck rapidcheck REQUIRED)
find_package(LibFuzzer REQUIRED)
warpfuzz_find_module(zstd libzstd REQUIRED)
warpfuzz_find_module(lz4 liblz4 REQUIRED)
warpfuzz_find_module(dw libdw REQUIRED)
warpfuzz_find_module(elf libelf REQUIRED)

# A parent project may do without these. It then has no oracles, or its programs unpack no input files.
set(need QUIET)
if(PROJECT_IS_TOP_LEVEL)
  set(need REQUIRED)
endif()
warpfuzz_find_package(Eigen3::Eigen Eigen3 ${need} NO_MODULE)
warpfuzz_find_module(gmp gmpxx ${need})
warpfuzz_find_module(archive libarchive ${need})

# The toolkit's headers without its libraries.
add_library(warpfuzz_cuda_headers INTERFACE)
target_include_directories(warpfuzz_cuda_headers SYSTEM INTERFACE ${CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES})
