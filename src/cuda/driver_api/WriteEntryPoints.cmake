# Run with -P. Writes OUTPUT, which lists each version of each driver function that the toolkit's HEADERS know. It
# defines those that the OBJECTS do not, so that any program links and loads, and is refused by name only if it calls one.
# It also defines the twins in which the null stream is the thread's own.
cmake_minimum_required(VERSION 3.22)

execute_process(COMMAND "${NM}" -g --defined-only ${OBJECTS} OUTPUT_VARIABLE listing COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL " T cu[A-Z][A-Za-z0-9_]*" implemented "${listing}")
list(TRANSFORM implemented REPLACE " T " "")

file(GLOB files "${HEADERS}/cuda*Typedefs.h")
set(types "")
foreach(file IN LISTS files ITEMS "${CMAKE_CURRENT_LIST_DIR}/newer_entry_points.txt")
  file(READ "${file}" text)
  string(REGEX MATCHALL "PFN_cu[A-Za-z0-9]+_v[0-9][0-9][0-9][0-9]+(_pt[ds][sz])?" found "${text}")
  list(APPEND types ${found})
endforeach()
list(REMOVE_DUPLICATES types)
list(SORT types COMPARE NATURAL)

# The versions of a function come in rising order, and their symbols end in nothing, "_v2", "_v3" and so on. A twin
# comes after the version that it belongs to.
set(definitions "")
set(rows "")
set(last_name "")
foreach(type IN LISTS types)
  string(REGEX MATCH "^PFN_([A-Za-z0-9]+)_v([0-9]+)(.*)" _ "${type}")
  set(name ${CMAKE_MATCH_1})
  set(version ${CMAKE_MATCH_2})
  set(twin_suffix "${CMAKE_MATCH_3}")
  if(twin_suffix)
    set(twin ${symbol}${twin_suffix})
    string(APPEND rows "    {\"${name}\", ${symbols_version}, true, ${twin}},\n")
    string(APPEND definitions "WARPFUZZ_DRIVER_TWIN(${twin}, ${symbol})\n")
    continue()
  endif()
  if(name STREQUAL last_name)
    math(EXPR count "${count} + 1")
    set(symbol ${name}_v${count})
  else()
    set(count 1)
    set(symbol ${name})
  endif()
  set(last_name ${name})
  set(symbols_version ${version})
  string(APPEND rows "    {\"${name}\", ${version}, false, ${symbol}},\n")
  if(symbol IN_LIST implemented)
    list(REMOVE_ITEM implemented ${symbol})
    string(APPEND definitions "extern \"C\" DriverFunction ${symbol};\n")
  else()
    string(APPEND definitions "WARPFUZZ_REFUSE_DRIVER_CALL(${symbol}, \"${name}\")\n")
  endif()
endforeach()
if(implemented)
  message(FATAL_ERROR "neither the toolkit nor newer_entry_points.txt gives the version of ${implemented}")
endif()

file(WRITE "${OUTPUT}" "#include \"cuda/driver_api/entry_points.hpp\"

namespace warpfuzz::driver_api {

${definitions}
constexpr EntryPoint kEntryPoints[] = {
${rows}};

std::span<const EntryPoint> entry_points() { return kEntryPoints; }

}  // namespace warpfuzz::driver_api
")
