# Finds libFuzzer without its main, and defines the target LibFuzzer::NoMain. The archive links under GCC too,
# so no Clang is needed. Set LibFuzzer_LIBRARY to choose one.

function(_libfuzzer_candidates result)
  set(archive "libclang_rt.fuzzer_no_main")
  set(resource_folders "")
  if(CMAKE_CXX_COMPILER_ID MATCHES "Clang")
    execute_process(COMMAND "${CMAKE_CXX_COMPILER}" -print-resource-dir
                    OUTPUT_VARIABLE resource_folders OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  endif()
  foreach(prefix IN LISTS CMAKE_PREFIX_PATH ITEMS /usr /usr/local)
    file(GLOB found "${prefix}/lib/llvm-*/lib/clang/*" "${prefix}/lib/clang/*" "${prefix}/lib64/clang/*")
    list(SORT found COMPARE NATURAL ORDER DESCENDING)
    list(APPEND resource_folders ${found})
  endforeach()

  # LLVM has two layouts: the processor in the file's name, or a folder for each target.
  set(candidates "")
  foreach(folder IN LISTS resource_folders)
    file(GLOB found "${folder}/lib/linux/${archive}-${CMAKE_SYSTEM_PROCESSOR}.a"
                    "${folder}/lib/${CMAKE_SYSTEM_PROCESSOR}-*linux*/${archive}.a")
    list(APPEND candidates ${found})
  endforeach()
  set(${result} "${candidates}" PARENT_SCOPE)
endfunction()

if(NOT EXISTS "${LibFuzzer_LIBRARY}")
  _libfuzzer_candidates(_libfuzzer_found)
  list(APPEND _libfuzzer_found LibFuzzer_LIBRARY-NOTFOUND)
  list(GET _libfuzzer_found 0 _libfuzzer_first)
  set(LibFuzzer_LIBRARY "${_libfuzzer_first}" CACHE FILEPATH "libclang_rt.fuzzer_no_main" FORCE)
endif()

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(LibFuzzer REQUIRED_VARS LibFuzzer_LIBRARY REASON_FAILURE_MESSAGE
  "Install libclang-rt-dev (on Ubuntu 22.04, libclang-common-14-dev), or set LibFuzzer_LIBRARY.")

if(LibFuzzer_FOUND AND NOT TARGET LibFuzzer::NoMain)
  find_package(Threads REQUIRED)
  add_library(LibFuzzer::NoMain STATIC IMPORTED GLOBAL)
  set_target_properties(LibFuzzer::NoMain PROPERTIES IMPORTED_LOCATION "${LibFuzzer_LIBRARY}"
                        INTERFACE_LINK_LIBRARIES "Threads::Threads;${CMAKE_DL_LIBS}")
endif()
