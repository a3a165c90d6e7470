include(DriverRefusals.cmake)
warpfuzz_write_driver_refusals("${CMAKE_CURRENT_BINARY_DIR}/driver_refusals.cpp")
warpfuzz_add_stand_in(warpfuzz_cuda_driver libcuda.so.1 "{ global: cu*; local: *; };" driver_library.cpp
  "${CMAKE_CURRENT_BINARY_DIR}/driver_refusals.cpp")
target_link_libraries(warpfuzz_cuda_driver PRIVATE warpfuzz_agent warpfuzz_cuda_attributes warpfuzz_model warpfuzz_cuda_headers ${CMAKE_DL_LIBS})
