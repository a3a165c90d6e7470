add_library(warpfuzz_kernels STATIC)
set_target_properties(warpfuzz_kernels PROPERTIES LINKER_LANGUAGE CXX)
target_include_directories(warpfuzz_kernels PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(warpfuzz_kernels PUBLIC warpfuzz_cuda_headers)

# add_kernels(source...): compiles CUDA sources as one text, since nvcc spends a second on the toolkit's headers for each.
function(add_kernels)
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME family)
  list(TRANSFORM ARGN REPLACE ".+" "#include \"${CMAKE_CURRENT_SOURCE_DIR}/\\0\"\n" OUTPUT_VARIABLE lines)
  list(JOIN lines "" text)
  file(CONFIGURE OUTPUT unity_${family}.cu CONTENT "@text@" @ONLY)
  target_sources(warpfuzz_kernels PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/unity_${family}.cu")
endfunction()

# plant_defect(FAMILY DEFECT source...): compiles the sources again with PLANT_<DEFECT> defined. All their
# code goes into the namespace FAMILY::DEFECT, so the linker cannot merge it with the correct kernels'.
function(plant_defect family defect)
  string(TOUPPER "${family}_NAMESPACE" namespace_macro)
  string(TOUPPER "PLANT_${defect}" switch)
  set(variant warpfuzz_kernels_${family}_${defect})
  add_library(${variant} OBJECT ${ARGN})
  target_include_directories(${variant} PRIVATE "${CMAKE_CURRENT_FUNCTION_LIST_DIR}")
  target_compile_definitions(${variant} PRIVATE ${switch} "${namespace_macro}=${family}::${defect}")
  target_sources(warpfuzz_kernels PRIVATE $<TARGET_OBJECTS:${variant}>)
endfunction()

foreach(family dense bignum tfhe sparse plot)
  add_subdirectory(${family})
endforeach()
