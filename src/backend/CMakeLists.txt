add_library(warpfuzz_backend STATIC allocation.cpp backend.cpp tensor_map.cpp texture.cpp
  transcript/slice.cpp transcript/transcriber.cpp)
target_link_libraries(warpfuzz_backend PUBLIC warpfuzz_model PRIVATE warpfuzz_ptx)

add_subdirectory(emulator)
add_subdirectory(gpu)
