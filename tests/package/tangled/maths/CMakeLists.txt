find_package(CUDAToolkit REQUIRED)
add_library(local_import INTERFACE IMPORTED)
set_target_properties(local_import PROPERTIES INTERFACE_COMPILE_DEFINITIONS FROM_IMPORT=64 INTERFACE_LINK_LIBRARIES m)

add_library(maths STATIC maths.cu)
set_target_properties(maths PROPERTIES CUDA_SEPARABLE_COMPILATION ON POSITION_INDEPENDENT_CODE ON)
target_include_directories(maths PUBLIC .)
target_link_libraries(maths PRIVATE local_import PUBLIC CUDA::cudart_static)
