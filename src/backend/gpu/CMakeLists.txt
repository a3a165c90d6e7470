# The driver is loaded at run time, so this needs the toolkit's headers and none of its libraries.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(warpfuzz_gpu STATIC ${sources})
target_link_libraries(warpfuzz_gpu
  PUBLIC warpfuzz_backend PRIVATE warpfuzz_ptx warpfuzz_cuda_headers Threads::Threads ${CMAKE_DL_LIBS})
compile_as_cold(warpfuzz_gpu)
