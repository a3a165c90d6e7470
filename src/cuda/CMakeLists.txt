# A C caller may pass any number for an enumeration, and must get an error for it.
if(CMAKE_CXX_FLAGS MATCHES "-fsanitize=")
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-fno-sanitize=enum>)
endif()

add_subdirectory(attributes)
add_subdirectory(runtime_api)
add_subdirectory(loader)
add_subdirectory(driver_api)
add_subdirectory(libraries)

get_target_property(runtime_libraries warpfuzz_device INTERFACE_LINK_LIBRARIES)
list(APPEND runtime_libraries warpfuzz_cuda_headers)

# The CUDA runtime and driver of a property or test binary, with the ABI of the toolkit that compiles it.
string(REGEX MATCH "^[0-9]+" cuda_major "${CMAKE_CUDA_COMPILER_VERSION}")
if(NOT TARGET warpfuzz_cuda_abi${cuda_major})
  message(FATAL_ERROR "warpfuzz needs CUDA 12 or 13, but nvcc is version ${CMAKE_CUDA_COMPILER_VERSION}")
endif()
foreach(major 12 13)
  # An installation serves users of either toolkit.
  set(library warpfuzz_runtime_for_other_cuda)
  if(major EQUAL cuda_major)
    set(library warpfuzz_runtime)
  endif()
  add_library(${library} STATIC
    $<TARGET_OBJECTS:warpfuzz_device> $<TARGET_OBJECTS:warpfuzz_cuda_attributes> $<TARGET_OBJECTS:warpfuzz_cuda_api>
    $<TARGET_OBJECTS:warpfuzz_cuda_abi${major}> $<TARGET_OBJECTS:warpfuzz_cuda_refusals${major}>
    $<TARGET_OBJECTS:warpfuzz_driver_api> $<TARGET_OBJECTS:warpfuzz_driver_entry_points>)
  set_target_properties(${library} PROPERTIES OUTPUT_NAME warpfuzz_runtime_cuda${major})
  target_link_libraries(${library} PUBLIC ${runtime_libraries})
endforeach()
set_property(GLOBAL PROPERTY WARPFUZZ_CUDA_MAJOR ${cuda_major})
set_property(GLOBAL PROPERTY WARPFUZZ_RUNTIME_ARCHIVE "$<TARGET_FILE:warpfuzz_runtime>")
