# shellcheck shell=bash source=ci/lib/packages.sh
# The virtual environment that holds the Python tools and frameworks. It lies in the build folder.
source "$(dirname -- "${BASH_SOURCE[0]}")/packages.sh"

python_dir=$build_dir/python

# install_python GROUP...: each group is a file of ci/requirements. Nothing is fetched again while that is unchanged.
install_python() {
  local group file
  if [[ ! -x $python_dir/bin/python ]]; then
    install_missing python
    python3 -m venv "$python_dir" || stop "python3 cannot make a virtual environment."
  fi
  for group in "$@"; do
    file=$source_dir/ci/requirements/$group.txt
    if [[ -f $python_dir/$group.txt && $(<"$file") == "$(<"$python_dir/$group.txt")" ]]; then continue; fi
    say "Installing the Python packages of $file into $python_dir"
    "$python_dir/bin/python" -m pip install --quiet --disable-pip-version-check --requirement "$file" </dev/null ||
      stop "pip could not install them."
    cp -- "$file" "$python_dir/$group.txt"
  done
}
