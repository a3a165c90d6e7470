# The package calls this library through ctypes, so one build serves every interpreter and needs none.
add_library(warpfuzz_python_api OBJECT
  native/calls.cpp native/case_calls.cpp native/draws.cpp native/huge.cpp native/runs.cpp native/tensors.cpp native/worker.cpp)
target_link_libraries(warpfuzz_python_api PRIVATE warpfuzz_model warpfuzz_api warpfuzz_cuda_headers)

warpfuzz_add_stand_in(warpfuzz_python libwarpfuzz-python.so "{ global: warpfuzz_*; local: *; };"
  $<TARGET_OBJECTS:warpfuzz_python_api>)
set_target_properties(warpfuzz_python PROPERTIES LINKER_LANGUAGE CXX)
# The stand-ins come first, so that the harness uses their device core and brings none of its own.
get_property(cuda_major GLOBAL PROPERTY WARPFUZZ_CUDA_MAJOR)
target_link_libraries(warpfuzz_python PRIVATE warpfuzz_cudart${cuda_major} warpfuzz_agent warpfuzz_harness)
target_link_options(warpfuzz_python PRIVATE LINKER:--gc-sections)
add_dependencies(warpfuzz_run warpfuzz_python)

file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/lib/warpfuzz/python")
file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}/warpfuzz" "${PROJECT_BINARY_DIR}/lib/warpfuzz/python/warpfuzz" SYMBOLIC)
install(DIRECTORY warpfuzz DESTINATION lib/warpfuzz/python PATTERN __pycache__ EXCLUDE)
