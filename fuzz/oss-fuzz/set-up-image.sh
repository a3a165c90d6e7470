#!/usr/bin/env bash
# Usage: fuzz/oss-fuzz/set-up-image.sh
# Gives OSS-Fuzz's builder image the packages, nvcc in /usr/local/cuda, and the $SRC/build.sh that it runs.
set -euo pipefail
# shellcheck source=ci/lib/packages.sh
source "$(dirname -- "${BASH_SOURCE[0]}")/../../ci/lib/packages.sh"

case ${1:-} in -h | --help) usage && exit ;; esac
[[ -d ${SRC:-} ]] || stop "SRC names no folder. This is for the Dockerfiles of OSS-Fuzz and ClusterFuzzLite."

install_missing build
"$source_dir/ci/fetch-nvcc" "$system_root/usr/local"
printf '#!/usr/bin/env bash\nexec %s\n' "$(quoted "$source_dir/fuzz/oss-fuzz/build.sh")" >"$SRC/build.sh"
chmod +x "$SRC/build.sh"
