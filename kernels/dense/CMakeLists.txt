add_kernels(add_row_sum.cu reduce_matrix.cu reduce_vector.cu row_wise.cu)

plant_defect(dense index32 add_row_sum.cu)
plant_defect(dense tail_read add_row_sum.cu)

# Only the code for this one architecture may use wgmma.
set(CMAKE_CUDA_ARCHITECTURES 90a-virtual)
add_library(warpfuzz_kernels_hopper OBJECT product.cu)
target_include_directories(warpfuzz_kernels_hopper PRIVATE ..)
target_sources(warpfuzz_kernels PRIVATE $<TARGET_OBJECTS:warpfuzz_kernels_hopper>)
plant_defect(dense early_release product.cu)
plant_defect(dense staging_reuse product.cu)
