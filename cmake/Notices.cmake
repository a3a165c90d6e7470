# The packages hold code of other projects, so they carry those projects' notices, copied from the system that builds them.

# The copyright file of the Debian package that owns `path`, and the licence texts that it refers to.
function(_warpfuzz_debian_notices result path)
  set(${result} "" PARENT_SCOPE)
  get_filename_component(path "${path}" REALPATH)
  execute_process(COMMAND dpkg-query --search "${path}" OUTPUT_VARIABLE owner ERROR_QUIET)
  string(REGEX MATCH "^[^:, ]+" package "${owner}")
  get_filename_component(copyright "/usr/share/doc/${package}/copyright" REALPATH)
  if(package AND EXISTS "${copyright}")
    file(READ "${copyright}" text)
    string(REGEX MATCHALL "/usr/share/common-licenses/[A-Za-z0-9.-]*[A-Za-z0-9]" licences "${text}")
    list(REMOVE_DUPLICATES licences)
    set(${result} "${copyright}" ${licences} PARENT_SCOPE)
  endif()
endfunction()

# Installs the notices of the project `name`, of which `path` is a file. If there are none, it warns, but
# only when something is installed or packed.
function(warpfuzz_install_notices name path)
  set(files "${WARPFUZZ_NOTICES_${name}}")
  if(NOT files)
    _warpfuzz_debian_notices(files "${path}")
  endif()
  if(NOT files)
    install(CODE "message(WARNING \"No notice of ${name} was found. Name its licence files in WARPFUZZ_NOTICES_${name} \"
                                  \"before you pass this installation on.\")")
  endif()
  foreach(file IN LISTS files)
    get_filename_component(file_name "${file}" NAME)
    get_filename_component(file "${file}" REALPATH)
    install(FILES "${file}" DESTINATION share/doc/warpfuzz/third-party/${name} RENAME "${file_name}")
  endforeach()
endfunction()

warpfuzz_install_notices(CLI11 "${CLI11_CONFIG}")
warpfuzz_install_notices(Eigen "${Eigen3_CONFIG}")
warpfuzz_install_notices(fmt "${fmt_CONFIG}")
warpfuzz_install_notices(libFuzzer "${LibFuzzer_LIBRARY}")
warpfuzz_install_notices(nlohmann_json "${nlohmann_json_CONFIG}")
warpfuzz_install_notices(RapidCheck "${rapidcheck_CONFIG}")
