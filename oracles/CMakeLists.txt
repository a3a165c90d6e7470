file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(warpfuzz_oracles STATIC ${sources})
target_include_directories(warpfuzz_oracles PUBLIC "${PROJECT_SOURCE_DIR}")
target_link_libraries(warpfuzz_oracles PUBLIC PkgConfig::gmp PRIVATE Eigen3::Eigen fmt::fmt)
