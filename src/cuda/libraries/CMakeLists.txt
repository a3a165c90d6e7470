if(NOT TARGET Eigen3::Eigen)
  message(STATUS "warpfuzz: Eigen was not found, so calls of cuBLAS and cuSPARSE will be refused")
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS arithmetic/*.cpp)
add_library(warpfuzz_library_arithmetic OBJECT ${sources})
target_link_libraries(warpfuzz_library_arithmetic PRIVATE warpfuzz_model Eigen3::Eigen)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(warpfuzz_library_api OBJECT ${sources})
target_link_libraries(warpfuzz_library_api PRIVATE warpfuzz_model)
compile_as_cold(warpfuzz_library_api)

# The toolkit's libraries, if it has any, are only asked for functions that are newer than the list.
set(in_toolkit "")
foreach(folder IN LISTS CMAKE_CUDA_IMPLICIT_LINK_DIRECTORIES)
  foreach(name cublas cublasLt cudnn cufft cusolver cusparse)
    if(EXISTS "${folder}/lib${name}.so")
      list(APPEND in_toolkit "${folder}/lib${name}.so")
    endif()
  endforeach()
endforeach()
add_custom_command(OUTPUT refusals.cpp
  COMMAND "${CMAKE_COMMAND}" "-DNM=${CMAKE_NM}" "-DLIBRARIES=${in_toolkit}" "-DOBJECTS=$<TARGET_OBJECTS:warpfuzz_library_api>"
          -DOUTPUT=refusals.cpp -P "${CMAKE_CURRENT_SOURCE_DIR}/WriteRefusals.cmake"
  DEPENDS warpfuzz_library_api $<TARGET_OBJECTS:warpfuzz_library_api> WriteRefusals.cmake function_names.txt
  VERBATIM)
add_library(warpfuzz_library_refusals OBJECT refusals.cpp)
target_link_libraries(warpfuzz_library_refusals PRIVATE warpfuzz_model)
target_compile_options(warpfuzz_library_refusals PRIVATE -O0 -g0)

set(objects $<TARGET_OBJECTS:warpfuzz_library_api> $<TARGET_OBJECTS:warpfuzz_library_arithmetic>
            $<TARGET_OBJECTS:warpfuzz_library_refusals>)

# A property binary links this in place of NVIDIA's libraries.
add_library(warpfuzz_libraries STATIC ${objects})
add_library(warpfuzz::libraries ALIAS warpfuzz_libraries)
target_link_libraries(warpfuzz_libraries PRIVATE warpfuzz_runtime ${CMAKE_DL_LIBS})

# Under `warpfuzz run` one library has all the functions. They have no version, and so stand for any.
warpfuzz_add_stand_in(warpfuzz_library_functions libwarpfuzz-libraries.so "{ global: cu*; local: *; };" ${objects})
set_target_properties(warpfuzz_library_functions PROPERTIES LINKER_LANGUAGE CXX)
target_link_libraries(warpfuzz_library_functions PRIVATE warpfuzz_agent warpfuzz_backend warpfuzz_model ${CMAKE_DL_LIBS})

# Each of these only answers to a name and a version of NVIDIA's, and brings that library along. The newest come first.
set(files libcublas.so.13 libcublas.so.12 libcublasLt.so.13 libcublasLt.so.12 libcudnn.so.9 libcufft.so.12 libcufft.so.11
          libcusolver.so.12 libcusolver.so.11 libcusparse.so.12)
list(JOIN files "\",\"" quoted)
target_compile_definitions(warpfuzz_redirect PRIVATE "WARPFUZZ_LIBRARY_STAND_INS=\"${quoted}\"")
file(CONFIGURE OUTPUT empty.cpp CONTENT "")
add_library(warpfuzz_library_shell OBJECT "${CMAKE_CURRENT_BINARY_DIR}/empty.cpp")
foreach(file IN LISTS files)
  string(MAKE_C_IDENTIFIER warpfuzz_${file} target)
  warpfuzz_add_stand_in(${target} ${file} "${file} { local: *; };" $<TARGET_OBJECTS:warpfuzz_library_shell>)
  set_target_properties(${target} PROPERTIES LINKER_LANGUAGE CXX)
  target_link_libraries(${target} PRIVATE -Wl,--no-as-needed warpfuzz_library_functions -Wl,--as-needed)
endforeach()
