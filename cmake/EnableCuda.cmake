# Enables the CUDA language. A compiler named by CMAKE_CUDA_COMPILER or CUDACXX is taken as it is.
if(NOT CMAKE_CUDA_COMPILER AND "$ENV{CUDACXX}" STREQUAL "")
  execute_process(COMMAND sh "${CMAKE_CURRENT_LIST_DIR}/locate-nvcc.sh" "${PROJECT_BINARY_DIR}"
                  OUTPUT_VARIABLE warpfuzz_nvcc OUTPUT_STRIP_TRAILING_WHITESPACE)
  if(NOT warpfuzz_nvcc)
    message(FATAL_ERROR
      "Found no nvcc of CUDA 12 or later on PATH, in CUDA_HOME, in CUDA_PATH or in /usr/local/cuda. "
      "Name one with -DCMAKE_CUDA_COMPILER=/path/to/nvcc, or fetch NVIDIA's into the build folder "
      "(this needs neither root nor a GPU) and configure again:\n"
      "  \"${PROJECT_SOURCE_DIR}/ci/fetch-nvcc\" \"${PROJECT_BINARY_DIR}\"\n")
  endif()
  set(CMAKE_CUDA_COMPILER "${warpfuzz_nvcc}" CACHE FILEPATH "CUDA compiler" FORCE)
endif()

enable_language(CUDA)

# CMake cuts the toolkit's library folders at the first space when it reads nvcc's link line, so a target of
# both C++ and CUDA would not find them. The host link list has them whole.
foreach(folder IN LISTS CMAKE_CUDA_HOST_IMPLICIT_LINK_DIRECTORIES)
  if(folder MATCHES "^([^ ]*) ")
    list(REMOVE_ITEM CMAKE_CUDA_IMPLICIT_LINK_DIRECTORIES "${CMAKE_MATCH_1}")
    list(APPEND CMAKE_CUDA_IMPLICIT_LINK_DIRECTORIES "${folder}")
  endif()
endforeach()
