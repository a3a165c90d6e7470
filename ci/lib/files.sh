# shellcheck shell=bash
# Which files the project has, and in what language. Paths are relative to the working directory, its root.

# Prints each path followed by a NUL. Without git, skips what .gitignore names.
project_files() {
  if [[ -e .git ]] && git rev-parse --git-dir >/dev/null 2>&1; then
    git ls-files -z --cached --others --exclude-standard
  else
    find . -type d \( -path './build*' -o -path ./warpfuzz-out -o -path ./.cache -o -name .git \) -prune \
      -o -type f -printf '%P\0'
  fi
}

# language_of FILE: prints source, header, shell, workflow, python or other.
language_of() {
  local first_line=''
  case $1 in
    *.cpp | *.cc | *.c | *.cu) echo source ;;
    *.hpp | *.h | *.cuh) echo header ;;
    *.sh | *.bash) echo shell ;;
    .github/workflows/*.yml | .github/workflows/*.yaml) echo workflow ;;
    *.py | *.pyi) echo python ;;
    *)
      IFS= read -r -n 200 first_line <"$1" || true
      if [[ $first_line =~ ^#!.*[/\ ](ba|da|k)?sh($|\ ) ]]; then
        echo shell
      elif [[ $first_line =~ ^#!.*python ]]; then
        echo python
      else
        echo other
      fi
      ;;
  esac
}

# sources_including HEADER: the sources that include a header of that name, directly or through other headers.
sources_including() {
  local pending=("$1") candidates=() file name
  local -A seen=()
  while IFS= read -r -d '' file; do
    if [[ -f $file && $(language_of "$file") =~ source|header ]]; then candidates+=("$file"); fi
  done < <(project_files)
  while ((${#pending[@]} > 0)); do
    name=${pending[0]##*/}
    pending=("${pending[@]:1}")
    while IFS= read -r file; do
      [[ -z ${seen[$file]:-} ]] || continue
      seen[$file]=1
      if [[ $(language_of "$file") == source ]]; then printf '%s\n' "$file"; else pending+=("$file"); fi
    done < <(grep -lF -e "\"$name\"" -e "/$name\"" -e "/$name>" -- "${candidates[@]}" /dev/null)
  done
}
