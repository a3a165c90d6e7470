# shellcheck shell=bash
# Runs clang-tidy. Most of its time for a source goes on the standard headers, so sources that lie in one folder and are
# compiled alike are checked as one text. That can only pass them: a batch that fails, maybe because two of them use one
# name, is halved until its parts pass or are single files.
# shellcheck source=ci/lib/build.sh
source "$(dirname -- "${BASH_SOURCE[0]}")/build.sh"

# The build's list of commands, with an entry for each source that a unity file includes in place of that file's own.
write_tidy_database() {
  mkdir -p -- "$build_dir/tidy"
  [[ ! -f $build_dir/compile_commands.json ]] || awk '
    function with(text, old, new,    at) {
      at = index(text, old)
      return at == 0 ? text : substr(text, 1, at - 1) new with(substr(text, at + length(old)), old, new)
    }
    /^\{/ { entry = ""; next }
    /^ *"file":/ { split($0, quoted, "\""); file = quoted[4] }
    /^ / { entry = entry $0 "\n" }
    /^\}/ && file !~ /\/unity_[^\/]*\.cxx$/ { printf "%s{\n%s}", count++ ? ",\n" : "[\n", entry; next }
    /^\}/ {
      while ((getline line <file) > 0)
        if (split(line, quoted, "\"") == 3) printf "%s{\n%s}", count++ ? ",\n" : "[\n", with(entry, file, quoted[2])
    }
    END { print "\n]" }' "$build_dir/compile_commands.json" >"$build_dir/tidy/compile_commands.json"
}

# run_tidy DATABASE_DIR ARGUMENT...: deprecations are left to the compiler, since Clang blames those within libstdc++ 12's
# stable_sort on its caller. Clang cannot read g++'s precompiled headers, and reads their text instead.
run_tidy() {
  local generated
  # shellcheck disable=SC2001  # Bash before 5.2 cannot refer to the match.
  generated=$(sed 's/[][\\.*+?(){}|^$]/\\&/g' <<<"$build_dir")
  "$clang_tidy" --quiet --warnings-as-errors='*' --exclude-header-filter="^$generated/" \
    --extra-arg=-Wno-unknown-warning-option --extra-arg=-Wno-ignored-optimization-argument \
    --extra-arg=-Wno-deprecated-declarations --extra-arg=-Wno-ignored-gch \
    --extra-arg=-Wno-unused-command-line-argument -p "$@" 2>&1
}

# passes_as_one_text COMMAND FILE...: COMMAND is escaped for JSON, and lacks the input and the output.
passes_as_one_text() {
  local folder status=0
  folder=$(mktemp -d) || return
  printf '[{"directory": "%s", "command": "%s -c batch.cpp", "file": "batch.cpp"}]\n' "$folder" "$1" \
    >"$folder/compile_commands.json"
  # shellcheck disable=SC1003,SC2016  # It ends each file's last line.
  sed -s '$a\' -- "${@:2}" >"$folder/batch.cpp" &&
    run_tidy "$folder" --config-file="$PWD/.clang-tidy" --extra-arg="-iquote$PWD/$(dirname -- "$2")" \
      "$folder/batch.cpp" >/dev/null || status=$?
  rm -rf -- "$folder"
  return "$status"
}

# tidy_batch COMMAND FILE...: prints each report in one piece, so that parallel runs do not mix.
tidy_batch() {
  local report files=("${@:2}") half=$((($# - 1) / 2)) status=0
  if ((half == 0)); then
    report=$(run_tidy "$build_dir/tidy" "$2") || { printf 'FAIL %s\n%s\n' "$2" "$report" && return 1; }
  elif ! passes_as_one_text "$@"; then
    tidy_batch "$1" "${files[@]:0:half}" || status=1
    tidy_batch "$1" "${files[@]:half}" || status=1
    return "$status"
  fi
  printf 'ok   %s\n' "${files[@]}"
}

# batches_of FILE...: prints a line with each batch's command and one for each of its files, then a NUL. A file that has
# no command, or several, stays alone. The largest batches come first, so that no long run is left alone at the end.
batches_of() {
  local command file key
  local -A commands=() members=() bytes=()
  while IFS= read -r command && IFS= read -r file; do
    file=${file#"$source_dir/"}
    commands[$file]=${commands[$file]+several }$command
  done < <(sed -n 's/^ *"command": "\(.*\) -o .*/\1/p; s/^ *"file": "\(.*\)",\?$/\1/p' \
    "$build_dir/tidy/compile_commands.json" 2>/dev/null)
  for file in "$@"; do
    command=${commands[$file]:-}
    if [[ -z $command || $command == 'several '* ]]; then key=$file; else key="${file%/*} $command"; fi
    members[$key]=${members[$key]-$command}$'\n'$file
    bytes[$key]=$((${bytes[$key]:-0} + $(stat -c %s -- "$file")))
  done
  for key in "${!members[@]}"; do printf '%s %s\0' "${bytes[$key]}" "${members[$key]}"; done |
    sort -z -rn | cut -z -d ' ' -f 2-
}

# check_tidy FILE...: the files are relative to the project, which is the current folder.
check_tidy() {
  local jobs
  jobs=$(job_count) || exit
  clang_tidy=$(clang_tidy_name)
  write_tidy_database
  export clang_tidy build_dir
  export -f run_tidy passes_as_one_text tidy_batch
  # shellcheck disable=SC2016  # The inner shell expands it.
  batches_of "$@" | xargs -0 -n 1 -P "$jobs" bash -c 'mapfile -t batch <<<"$1" && tidy_batch "${batch[@]}"' tidy
}
