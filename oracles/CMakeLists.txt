add_library(warpfuzz_oracles STATIC bignum.cpp dense.cpp enclosure.cpp)
target_include_directories(warpfuzz_oracles PUBLIC "${PROJECT_SOURCE_DIR}")
target_link_libraries(warpfuzz_oracles PUBLIC PkgConfig::gmp PRIVATE Eigen3::Eigen fmt::fmt)
