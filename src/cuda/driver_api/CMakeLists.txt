find_file(WARPFUZZ_DRIVER_HEADER cudaTypedefs.h REQUIRED PATHS ${CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES} NO_DEFAULT_PATH)
mark_as_advanced(WARPFUZZ_DRIVER_HEADER)
cmake_path(GET WARPFUZZ_DRIVER_HEADER PARENT_PATH headers)
file(STRINGS "${headers}/cuda.h" lines REGEX "^ *CUDA_(SUCCESS|ERROR_[A-Z0-9_]+) *= *[0-9]+")
list(TRANSFORM lines REPLACE "^ *([A-Z0-9_]+) *= *([0-9]+).*" "{\\2, \"\\1\"},\n")
list(JOIN lines "" error_names)
file(CONFIGURE OUTPUT error_names.inc CONTENT "${error_names}" @ONLY)

add_library(warpfuzz_driver_api OBJECT
  contexts.cpp devices.cpp driver_library.cpp graphs.cpp launches.cpp memory.cpp modules.cpp nvrtc.cpp pointers.cpp
  streams.cpp tensor_maps.cpp textures.cpp transfers.cpp virtual_memory.cpp)
target_include_directories(warpfuzz_driver_api PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")

add_custom_command(OUTPUT entry_points.cpp
  COMMAND "${CMAKE_COMMAND}" "-DNM=${CMAKE_NM}" "-DHEADERS=${headers}" "-DOBJECTS=$<TARGET_OBJECTS:warpfuzz_driver_api>"
          -DOUTPUT=entry_points.cpp -P "${CMAKE_CURRENT_SOURCE_DIR}/WriteEntryPoints.cmake"
  DEPENDS warpfuzz_driver_api $<TARGET_OBJECTS:warpfuzz_driver_api> WriteEntryPoints.cmake newer_entry_points.txt
  VERBATIM)
add_library(warpfuzz_driver_entry_points OBJECT entry_points.cpp)
foreach(library warpfuzz_driver_api warpfuzz_driver_entry_points)
  target_link_libraries(${library} PRIVATE warpfuzz_model warpfuzz_cuda_headers)
  compile_as_cold(${library})
endforeach()

# It keeps a copy of the runtime's functions to itself. They have no state but the agent's.
warpfuzz_add_stand_in(warpfuzz_cuda_driver libcuda.so.1 "{ global: cu[A-Z]*; warpfuzz_get_cubin; local: *; };"
  $<TARGET_OBJECTS:warpfuzz_driver_api> $<TARGET_OBJECTS:warpfuzz_driver_entry_points> $<TARGET_OBJECTS:warpfuzz_cuda_api>
  $<TARGET_OBJECTS:warpfuzz_cuda_abi13> $<TARGET_OBJECTS:warpfuzz_cuda_attributes>)
set_target_properties(warpfuzz_cuda_driver PROPERTIES LINKER_LANGUAGE CXX)
target_link_libraries(warpfuzz_cuda_driver PRIVATE warpfuzz_agent fmt::fmt ${CMAKE_DL_LIBS})
foreach(major 12 13)
  target_link_libraries(warpfuzz_cudart${major} PRIVATE warpfuzz_cuda_driver)
endforeach()
