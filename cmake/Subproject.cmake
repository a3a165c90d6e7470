# For a build inside another project's. All of this holds in warpfuzz's directories alone.

# The parent's choices for its own targets would misname the stand-in libraries, hide their symbols or scatter them.
set(CMAKE_C_VISIBILITY_PRESET default)
set(CMAKE_CXX_VISIBILITY_PRESET default)
set(CMAKE_INTERPROCEDURAL_OPTIMIZATION OFF)
set(CMAKE_UNITY_BUILD OFF)
set(CMAKE_COMPILE_WARNING_AS_ERROR OFF)
set(CMAKE_CXX_CLANG_TIDY "")
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib/warpfuzz")
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
foreach(type DEBUG RELEASE RELWITHDEBINFO MINSIZEREL)
  set(CMAKE_${type}_POSTFIX "")
  set(CMAKE_LIBRARY_OUTPUT_DIRECTORY_${type} "${PROJECT_BINARY_DIR}/lib/warpfuzz")
endforeach()

# Its headers and macros are not for warpfuzz's sources. Its options stay, for sanitizers' sake, but the emulator must
# round as written, and warnings would only be noise.
set_directory_properties(PROPERTIES INCLUDE_DIRECTORIES "" COMPILE_DEFINITIONS "" LINK_LIBRARIES "")
add_compile_options(-fno-fast-math -fexceptions -frtti -w)
