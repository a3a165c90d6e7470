# How a user's code is compiled for warpfuzz: to PTX, with line tables, and without NVIDIA's runtime.

# Empty if the property is not set.
function(_warpfuzz_property result target property)
  get_property(value TARGET ${target} PROPERTY ${property})
  set(${result} "${value}" PARENT_SCOPE)
endfunction()

function(_warpfuzz_copy_properties to from)
  foreach(property IN LISTS ARGN)
    get_property(is_set TARGET ${from} PROPERTY ${property} SET)
    get_property(value TARGET ${from} PROPERTY ${property})
    if(is_set)
      set_property(TARGET ${to} PROPERTY ${property} "${value}")
    else()
      set_property(TARGET ${to} PROPERTY ${property})
    endif()
  endforeach()
endfunction()

# The value that a variable has for a target, which is the one at the end of its directory.
function(_warpfuzz_variable_of result target variable)
  get_target_property(directory ${target} BINARY_DIR)
  get_directory_property(value DIRECTORY "${directory}" DEFINITION ${variable})
  set(${result} "${value}" PARENT_SCOPE)
endfunction()

# The architectures that a target is built for, by its property or by hand-written flags.
function(_warpfuzz_architectures_of result target)
  _warpfuzz_property(architectures ${target} CUDA_ARCHITECTURES)
  list(TRANSFORM architectures REPLACE "^native$" "${CMAKE_CUDA_ARCHITECTURES_NATIVE}")
  _warpfuzz_variable_of(flags ${target} CMAKE_CUDA_FLAGS)
  _warpfuzz_property(options ${target} COMPILE_OPTIONS)
  string(REGEX MATCHALL "[ =;](compute|sm)_[0-9]+[a-z]?" by_hand "${flags} ${options}")
  list(TRANSFORM by_hand REPLACE "^.*_" "")
  set(${result} ${architectures} ${by_hand} PARENT_SCOPE)
endfunction()

# `target` gets PTX for the `wanted` architectures, or else for those of `model`.
function(_warpfuzz_compile_for_emulator target model wanted)
  if(NOT wanted)
    _warpfuzz_architectures_of(wanted ${model})
  endif()
  list(FILTER wanted INCLUDE REGEX "^[0-9]+[a-z]?(-real|-virtual)?$")
  if(NOT wanted)
    set(wanted 80)
  endif()
  list(TRANSFORM wanted REPLACE "-.*" "")
  list(REMOVE_DUPLICATES wanted)
  list(TRANSFORM wanted APPEND "-virtual")
  set_target_properties(${target} PROPERTIES
    CUDA_ARCHITECTURES "${wanted}" CUDA_RUNTIME_LIBRARY None INTERPROCEDURAL_OPTIMIZATION OFF)
  target_include_directories(${target} SYSTEM PRIVATE ${CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES})

  # -G has line tables already, and nvcc warns if it gets both.
  _warpfuzz_variable_of(device_flags ${model} CMAKE_CUDA_FLAGS)
  if(NOT " ${device_flags} " MATCHES " (-G|--device-debug) ")
    target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:-lineinfo>")
  endif()
  # A function that ends by jumping to another leaves no frame, so its line would be missing from a finding.
  set(keep_frames -fno-optimize-sibling-calls)
  target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:C,CXX>:${keep_frames}>"
                                           "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=${keep_frames}>")
  # -g1 after -g would take the rest of the debugging information away.
  _warpfuzz_variable_of(host_flags ${model} CMAKE_CXX_FLAGS)
  if(NOT " ${host_flags} ${device_flags}" MATCHES " -g([ 1-3]|gdb|$)")
    set(lines_only "$<IF:$<COMPILE_LANGUAGE:CUDA>,-Xcompiler=-g1,-g1>")
    target_compile_options(${target} PRIVATE "$<$<NOT:$<CONFIG:Debug,RelWithDebInfo>>:${lines_only}>")
  endif()
endfunction()
