# add_run_test(NAME EXPECTED argument...): the output of `warpfuzz run` must match EXPECTED.
function(add_run_test name expected)
  add_test(NAME Libraries.${name} COMMAND warpfuzz run --out "${name}" ${ARGN})
  set_tests_properties(Libraries.${name} PROPERTIES PASS_REGULAR_EXPRESSION "${expected}"
                                                    FAIL_REGULAR_EXPRESSION "FAILED" TIMEOUT 600)
endfunction()

# Libraries with the names and symbol versions of CUDA 12's, whose functions only fail.
set(mocks "")
foreach(mock "libcublas.so.12 cublasCreate_v2 cublasGetVersion_v2 cublasSasum_v2" "libcudnn.so.9 cudnnCreate cudnnDestroy"
             "libcusolver.so.11 cusolverDnCreate cusolverDnDestroy" "libcufft.so.11 cufftPlan1d cufftDestroy cufftExecC2C")
  string(REPLACE " " ";" functions "${mock}")
  list(POP_FRONT functions file)
  list(TRANSFORM functions REPLACE ".+" "extern \"C\" int \\0() { return 1@end@ }\n")
  list(JOIN functions "" source)
  set(end ";")
  file(CONFIGURE OUTPUT ${file}.cpp CONTENT "${source}" @ONLY)
  file(CONFIGURE OUTPUT ${file}.map CONTENT "${file} { global: cu*; };\n")
  string(MAKE_C_IDENTIFIER mock_${file} target)
  add_library(${target} SHARED "${CMAKE_CURRENT_BINARY_DIR}/${file}.cpp")
  set_target_properties(${target} PROPERTIES PREFIX "" OUTPUT_NAME ${file} SUFFIX "" LIBRARY_OUTPUT_DIRECTORY mocks)
  target_link_options(${target} PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_BINARY_DIR}/${file}.map")
  list(APPEND mocks ${target})
endforeach()
add_executable(libraries_linked linked_program.cpp)
target_link_libraries(libraries_linked PRIVATE ${mocks} warpfuzz_cuda_headers "${WARPFUZZ_NVIDIA_SHARED_RUNTIME}")
target_link_options(libraries_linked PRIVATE LINKER:-z,now)
add_run_test(AProgramWithNoKernelsPassesWithCuda12sNames
             "cuBLAS 12 gives 2\nwarpfuzz: no findings: 0 launches and 1 library call in 1 process, [^;]*$"
             -- $<TARGET_FILE:libraries_linked>)
add_run_test(AFourierTransformIsRefused "calls cufftExecC2C in main.*not fully checked" -- $<TARGET_FILE:libraries_linked> fft)

add_library(libraries_kernels OBJECT kernels.cu)
target_include_directories(libraries_kernels PUBLIC "${PROJECT_SOURCE_DIR}/tests")
warpfuzz_add_property_binary(libraries_properties SOURCES properties.cpp
                             LIBRARIES libraries_kernels warpfuzz::libraries warpfuzz_cuda_headers)
target_compile_options(libraries_properties PRIVATE -g1)
add_test(NAME Libraries.APropertyMayCallThem COMMAND libraries_properties check reversal.right --seed 1 --cases 50)
add_test(NAME Libraries.APropertysOverrunIsFound COMMAND libraries_properties check reversal.long --seed 1)
set_tests_properties(Libraries.APropertysOverrunIsFound PROPERTIES
  PASS_REGULAR_EXPRESSION "cublasScopy reads x .2 elements.: 8 bytes at offset 0 of the 4-byte allocation 'x'.* at [^ ]*properties.cpp")

find_path(WARPFUZZ_CUBLAS_HEADERS cublas_v2.h PATHS ${CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES} NO_DEFAULT_PATH)
mark_as_advanced(WARPFUZZ_CUBLAS_HEADERS)
set(nvidias "")
foreach(name cublas cublasLt cusparse)
  find_library(WARPFUZZ_NVIDIA_${name} ${name} PATHS ${CMAKE_CUDA_IMPLICIT_LINK_DIRECTORIES} NO_DEFAULT_PATH)
  mark_as_advanced(WARPFUZZ_NVIDIA_${name})
  list(APPEND nvidias "${WARPFUZZ_NVIDIA_${name}}")
endforeach()
if(NOT WARPFUZZ_CUBLAS_HEADERS OR nvidias MATCHES NOTFOUND)
  add_test(NAME Libraries.Routines COMMAND "${CMAKE_COMMAND}" -E echo "skipped: the toolkit has no cuBLAS or cuSPARSE")
  set_tests_properties(Libraries.Routines PROPERTIES SKIP_REGULAR_EXPRESSION skipped)
  return()
endif()

# On a machine with a card, this program also runs as it is, against NVIDIA's libraries.
add_executable(libraries_test buffer.cpp emulated_test.cpp lt_test.cpp products_test.cpp sparse_test.cpp
                              streams_test.cpp vectors_test.cpp)
target_link_libraries(libraries_test
  PRIVATE libraries_kernels ${nvidias} "${WARPFUZZ_NVIDIA_SHARED_RUNTIME}" warpfuzz_cuda_headers GTest::gmock GTest::gtest_main)
set(program $<TARGET_FILE:libraries_test>)
add_run_test(Routines "PASSED.*warpfuzz: no findings: [0-9]+ launches and [0-9]+ library calls in 1 process, [^;]*$"
             --strict -- ${program})
add_run_test(AProgramThatLaunchesNoneOfItsKernelsIsNotChecked "launched none of its kernels.*not fully checked"
             -- ${program} --gtest_filter=Vectors.*)

function(add_emulated_test name expected)
  add_run_test(${name} "${expected}" --gpus 2 -- ${program} --gtest_also_run_disabled_tests --gtest_filter=*_${name})
endfunction()
add_emulated_test(WrongLeadingDimension
  "out-of-bounds\n  cublasSgemm reads A .2 by 2, with leading dimension 3.: 20 bytes at offset 0 of the 16-byte allocation")
add_emulated_test(ResultOverruns "out-of-bounds\n  cublasSgemm writes C .2 by 2, with leading dimension 3.")
add_emulated_test(BatchOverruns "out-of-bounds\n  cublasSgemmStridedBatched reads B.2.: 4 bytes at offset 16")
add_emulated_test(ResultOverlapsAFactor "out-of-bounds\n  cublasSgemm writes C over A")
add_emulated_test(ResultsOfABatchOverlap "out-of-bounds\n  cublasSgemmStridedBatched writes C.1. over C.0.")
add_emulated_test(HostOperand "out-of-bounds\n  cublasSgemm reads A .* through a host pointer")
add_emulated_test(DeviceScalarInHostMode "out-of-bounds\n  cublasSgemm gets a device pointer for beta")
add_emulated_test(MisalignedOperand "misaligned\n  cublasSgemm reads A")
add_emulated_test(FreedOperand "use-after-free\n  cublasSgemm reads A")
add_emulated_test(DestroyedHandle "use-after-free\n  cublasSgemm gets a handle")
add_emulated_test(UnsetAddend "uninitialized-read\n  cublasSgemm reads C .* nothing wrote byte 12 ")
add_emulated_test(CopyKeepsBytesUnset "uninitialized-read\n  cublasSgemm reads A .* nothing wrote byte 0 .*warpfuzz: 1 finding")
add_emulated_test(RaceWithAKernel "stream-race\n  a read by cublasSgemm in the legacy default stream .*not ordered after a write by kernel")
add_emulated_test(OperandOfAnotherDevice "out-of-bounds\n  cublasSgemm reads A .* on device 1 and closed to device 0")
add_emulated_test(ColumnOutsideTheMatrix "out-of-bounds\n  cusparseSpMV finds 2 among the column indices of A")
add_emulated_test(DecreasingOffsets "out-of-bounds\n  cusparseSpMV finds that the offsets of A decrease")
add_emulated_test(OtherRoutine "calls cublasStrsm in .*not fully checked")
add_emulated_test(OtherEpilogue "calls cublasLtMatmul with the cublasLtEpilogue_t 512.*not fully checked")
add_emulated_test(OtherAttribute "calls cublasLtMatmul with CUBLASLT_MATMUL_DESC_TRANSC.*not fully checked")
add_emulated_test(WaitsBehindASuspendedKernel "PASSED  . 1 test.*warpfuzz: no findings: 2 launches and 1 library call")
