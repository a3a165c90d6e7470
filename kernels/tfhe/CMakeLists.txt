add_kernels(transforms.cu stages.cu gates.cu)
target_sources(warpfuzz_kernels PRIVATE schedule.cpp circuit.cpp)

plant_defect(tfhe ntt_barrier gates.cu)
plant_defect(tfhe managed_touch circuit.cpp)

# This defect is in host code, whose findings need line tables.
target_compile_options(warpfuzz_kernels_tfhe_managed_touch PRIVATE -g1)
target_link_libraries(warpfuzz_kernels_tfhe_managed_touch PRIVATE warpfuzz_cuda_headers)
