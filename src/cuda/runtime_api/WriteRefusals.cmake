# Run with -P. Writes OUTPUT, which defines every function of the toolkit's runtime (LIBRARY) that the OBJECTS for CUDA
# MAJOR do not, so that any program links and loads, and is refused by name only if it calls one.
cmake_minimum_required(VERSION 3.22)

function(defined_functions result)
  execute_process(COMMAND "${NM}" -g --defined-only ${ARGN} OUTPUT_VARIABLE listing ERROR_QUIET COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCHALL " T (__)?cuda[A-Z][A-Za-z0-9_]*" names "${listing}")
  list(TRANSFORM names REPLACE " T " "")
  set(${result} ${names} PARENT_SCOPE)
endfunction()

function(listed_functions result tag)
  file(STRINGS "${CMAKE_CURRENT_LIST_DIR}/other_symbols.txt" lines REGEX "^${tag} ")
  string(REGEX MATCHALL "_*cuda[A-Za-z0-9_]+" names "${lines}")
  set(${result} ${names} PARENT_SCOPE)
endfunction()

defined_functions(names "${LIBRARY}")
defined_functions(implemented ${OBJECTS})
listed_functions(recent any)
listed_functions(only_in_12 12)
list(APPEND names ${recent} ${only_in_12})
if(MAJOR GREATER 12)
  list(REMOVE_ITEM names ${only_in_12})
endif()
list(REMOVE_ITEM names ${implemented})
list(REMOVE_DUPLICATES names)

set(source "#include \"cuda/runtime_api/refusal.hpp\"\n\n")
foreach(name IN LISTS names)
  string(REGEX MATCH "^_*[A-Za-z0-9]+" documented_name "${name}")
  string(APPEND source "WARPFUZZ_REFUSE(${name}, \"${documented_name}\")\n")
endforeach()
file(WRITE "${OUTPUT}" "${source}")
