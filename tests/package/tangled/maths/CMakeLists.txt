find_package(CUDAToolkit REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(packer REQUIRED IMPORTED_TARGET liblz4)
add_library(local_import INTERFACE IMPORTED)
set_target_properties(local_import PROPERTIES INTERFACE_COMPILE_DEFINITIONS FROM_IMPORT=64
                      INTERFACE_LINK_LIBRARIES gmp)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

add_custom_command(OUTPUT generated.cu COMMAND "${CMAKE_COMMAND}" -E copy "${CMAKE_CURRENT_SOURCE_DIR}/constant.cu" generated.cu
                   VERBATIM)
add_library(constant STATIC generated.cu)
target_link_libraries(constant PRIVATE local_import)

add_library(maths_objects OBJECT maths.cu)
add_library(maths STATIC $<TARGET_OBJECTS:maths_objects>)
set_target_properties(maths_objects maths PROPERTIES CUDA_SEPARABLE_COMPILATION ON)
target_include_directories(maths PUBLIC .)
target_link_libraries(maths PRIVATE constant PkgConfig::packer PUBLIC CUDA::cudart_static)
