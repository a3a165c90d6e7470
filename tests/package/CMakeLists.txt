# A CTest test for each function named test_* or slow_test_* in the script. The first packs this build and unpacks it
# for the others. ci/test leaves out the label `slow`.
set(script "${CMAKE_CURRENT_SOURCE_DIR}/package_test.sh")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${script}")
file(STRINGS "${script}" headings REGEX "^(slow_)?test_[a-z0-9_]+\\(\\) {$")
get_filename_component(cmake_folder "${CMAKE_COMMAND}" DIRECTORY)
get_filename_component(nvcc_folder "${CMAKE_CUDA_COMPILER}" DIRECTORY)
foreach(heading IN LISTS headings)
  string(REGEX MATCH "^(slow_)?test_([a-z0-9_]+)" function "${heading}")
  set(name package.${CMAKE_MATCH_2})
  set(is_slow "${CMAKE_MATCH_1}")
  add_test(NAME ${name} COMMAND bash "${script}" ${function} "${PROJECT_BINARY_DIR}")
  set_tests_properties(${name} PROPERTIES TIMEOUT 1800 SKIP_RETURN_CODE 77
    ENVIRONMENT "CXX=${CMAKE_CXX_COMPILER};CUDACXX=${CMAKE_CUDA_COMPILER}"
    ENVIRONMENT_MODIFICATION "PATH=path_list_prepend:${cmake_folder};PATH=path_list_prepend:${nvcc_folder}")
  if(function STREQUAL "test_tarball_unpacks")
    set_tests_properties(${name} PROPERTIES FIXTURES_SETUP installation)
  else()
    set_tests_properties(${name} PROPERTIES FIXTURES_REQUIRED installation)
  endif()
  if(is_slow)
    set_tests_properties(${name} PROPERTIES LABELS slow)
  endif()
endforeach()
# It compiles the library again, so it should not be the last to start.
set_tests_properties(package.tutorial_from_a_git_url PROPERTIES COST 300)
