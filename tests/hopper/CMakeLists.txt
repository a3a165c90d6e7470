# It asks the dynamic loader for libcuda.so.1, so that on a GPU machine it records what the card gives.
add_executable(hopper_forms cluster_forms.cpp copy_forms.cpp forms.cpp product_forms.cpp)
target_include_directories(hopper_forms PRIVATE "${PROJECT_SOURCE_DIR}/tests")
target_link_libraries(hopper_forms PRIVATE warpfuzz_cuda_headers warpfuzz_cuda_driver fmt::fmt-header-only)
