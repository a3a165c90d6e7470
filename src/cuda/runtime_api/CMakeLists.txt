# NVIDIA's own runtime is only asked, at build time, for its list of functions and its words for errors.
find_library(WARPFUZZ_NVIDIA_RUNTIME cudart_static REQUIRED HINTS ${CMAKE_CUDA_IMPLICIT_LINK_DIRECTORIES})
mark_as_advanced(WARPFUZZ_NVIDIA_RUNTIME)

add_executable(warpfuzz_print_error_texts print_error_texts.cpp)
target_link_libraries(warpfuzz_print_error_texts
  PRIVATE warpfuzz_cuda_headers "${WARPFUZZ_NVIDIA_RUNTIME}" Threads::Threads ${CMAKE_DL_LIBS} rt)
add_custom_command(OUTPUT error_texts.inc COMMAND warpfuzz_print_error_texts error_texts.inc VERBATIM)

add_library(warpfuzz_cuda_api OBJECT
  allocation.cpp array_copies.cpp arrays.cpp copies.cpp devices.cpp driver_entry_points.cpp errors.cpp graph_nodes.cpp
  graphs.cpp kernel_attributes.cpp launches.cpp libraries.cpp per_thread_twins.cpp pools.cpp registration.cpp streams.cpp texture_objects.cpp
  error_texts.inc)
target_include_directories(warpfuzz_cuda_api PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(warpfuzz_cuda_api PRIVATE warpfuzz_model warpfuzz_cuda_headers)

# Only the libraries of `warpfuzz run` have it. In a property binary it would displace a sanitizer's interceptors.
add_library(warpfuzz_file_io OBJECT file_io.cpp)
target_link_libraries(warpfuzz_file_io PRIVATE warpfuzz_model)

foreach(major 12 13)
  add_library(warpfuzz_cuda_abi${major} OBJECT abi${major}.cpp)
  set(objects "$<TARGET_OBJECTS:warpfuzz_cuda_api>;$<TARGET_OBJECTS:warpfuzz_cuda_abi${major}>")
  add_custom_command(OUTPUT refusals${major}.cpp
    COMMAND "${CMAKE_COMMAND}" "-DNM=${CMAKE_NM}" "-DLIBRARY=${WARPFUZZ_NVIDIA_RUNTIME}" "-DOBJECTS=${objects}"
            -DMAJOR=${major} -DOUTPUT=refusals${major}.cpp -P "${CMAKE_CURRENT_SOURCE_DIR}/WriteRefusals.cmake"
    DEPENDS warpfuzz_cuda_api warpfuzz_cuda_abi${major} ${objects} WriteRefusals.cmake other_symbols.txt
    VERBATIM)
  add_library(warpfuzz_cuda_refusals${major} OBJECT refusals${major}.cpp)
  target_link_libraries(warpfuzz_cuda_abi${major} PRIVATE warpfuzz_model warpfuzz_cuda_headers)
  target_link_libraries(warpfuzz_cuda_refusals${major} PRIVATE warpfuzz_model warpfuzz_cuda_headers)
endforeach()
