add_library(warpfuzz_linkage STATIC elf_file.cpp linkage.cpp)
target_link_libraries(warpfuzz_linkage PUBLIC warpfuzz_model PRIVATE PkgConfig::elf)

# warpfuzz_add_stand_in(TARGET FILE_NAME VERSION_SCRIPT source...)
# The stand-in libraries have a folder of their own, which only `warpfuzz run` shows to the dynamic loader.
function(warpfuzz_add_stand_in target file_name version_script)
  add_library(${target} SHARED ${ARGN})
  set(script "${CMAKE_CURRENT_BINARY_DIR}/${target}.map")
  file(GENERATE OUTPUT "${script}" CONTENT "${version_script}\n")
  set_target_properties(${target} PROPERTIES
    PREFIX "" OUTPUT_NAME "${file_name}" SUFFIX "" LINK_DEPENDS "${script}" BUILD_RPATH_USE_ORIGIN ON
    LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib/warpfuzz")
  target_link_options(${target} PRIVATE "LINKER:--version-script=${script}" LINKER:-Bsymbolic LINKER:--as-needed LINKER:-z,nodelete)
  set_property(GLOBAL APPEND PROPERTY WARPFUZZ_STAND_INS ${target})
endfunction()

warpfuzz_add_stand_in(warpfuzz_redirect libwarpfuzz-redirect.so "{ global: la_*; local: *; };" redirect.cpp
  elf_file.cpp follow_exec.cpp rebind_runtimes.cpp start_python.cpp static_runtime.cpp watch_nvrtc.cpp)
target_include_directories(warpfuzz_redirect PRIVATE "${PROJECT_SOURCE_DIR}/src")
target_link_libraries(warpfuzz_redirect PRIVATE PkgConfig::elf ${CMAKE_DL_LIBS})
# Binding a symbol at its first call takes more stack than a child may have before its exec.
target_link_options(warpfuzz_redirect PRIVATE LINKER:-z,now)
# With nothing to unwind, it need not load the C++ library into every process.
target_compile_options(warpfuzz_redirect PRIVATE -fno-exceptions)
# An auditor has a namespace of its own, in which a sanitizer's runtime cannot live.
target_compile_options(warpfuzz_redirect PRIVATE -fno-sanitize=all)
target_link_options(warpfuzz_redirect PRIVATE -fno-sanitize=all)

add_library(warpfuzz_unknown_functions OBJECT unknown_functions.cpp)
target_link_libraries(warpfuzz_unknown_functions PRIVATE warpfuzz_model warpfuzz_cuda_headers)

foreach(major 12 13)
  warpfuzz_add_stand_in(warpfuzz_cudart${major} libcudart.so.${major}
    # The wrappers of the C library are left without a version, so that they stand for any.
    "libcudart.so.${major} { global: cuda*; __cuda*; local: _Z*; warpfuzz*; };" $<TARGET_OBJECTS:warpfuzz_file_io>
    $<TARGET_OBJECTS:warpfuzz_cuda_api> $<TARGET_OBJECTS:warpfuzz_cuda_abi${major}>
    $<TARGET_OBJECTS:warpfuzz_cuda_attributes> $<TARGET_OBJECTS:warpfuzz_cuda_refusals${major}>
    $<TARGET_OBJECTS:warpfuzz_unknown_functions>)
  set_target_properties(warpfuzz_cudart${major} PROPERTIES LINKER_LANGUAGE CXX)
  target_link_libraries(warpfuzz_cudart${major} PRIVATE warpfuzz_agent fmt::fmt ${CMAKE_DL_LIBS})
endforeach()
