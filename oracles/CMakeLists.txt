# The public oracles. Each is a library of its own, so that a user needs only what it needs.
function(warpfuzz_add_oracle name)
  add_library(warpfuzz_oracle_${name} STATIC ${ARGN})
  add_library(warpfuzz::oracle_${name} ALIAS warpfuzz_oracle_${name})
  target_link_libraries(warpfuzz_oracle_${name} PUBLIC warpfuzz_api)
  target_include_directories(warpfuzz_oracle_${name} PRIVATE "${PROJECT_SOURCE_DIR}")
endfunction()

warpfuzz_add_oracle(tfhe tfhe/bootstrap.cpp tfhe/circuit.cpp tfhe/gates.cpp tfhe/keys.cpp tfhe/product.cpp
                    tfhe/requirements.cpp)
target_link_libraries(warpfuzz_oracle_tfhe PRIVATE fmt::fmt Threads::Threads)
if(TARGET PkgConfig::gmp)
  warpfuzz_add_oracle(gmp gmp.cpp)
  target_link_libraries(warpfuzz_oracle_gmp PUBLIC PkgConfig::gmp)
endif()
if(TARGET Eigen3::Eigen)
  warpfuzz_add_oracle(eigen dense.cpp enclosure.cpp sparse.cpp)
  target_link_libraries(warpfuzz_oracle_eigen PRIVATE Eigen3::Eigen fmt::fmt)
endif()
if(NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()

# With those, the references that only the built-in families need. They are in the namespace oracles::FAMILY.
add_library(warpfuzz_oracles STATIC bignum.cpp plot/compress.cpp plot/hashes.cpp plot/propagate.cpp tfhe/spectrum.cpp)
target_include_directories(warpfuzz_oracles PUBLIC "${PROJECT_SOURCE_DIR}")
target_link_libraries(warpfuzz_oracles
  PUBLIC warpfuzz::oracle_eigen warpfuzz::oracle_gmp warpfuzz::oracle_tfhe PRIVATE fmt::fmt)
