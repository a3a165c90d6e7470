"""The `warpfuzz` command of a wheel, which hands over to the engine's program."""

import os
import shutil
import sys

from ._home import PROGRAM, command_environment


def main() -> None:
    # Findings print this name in their commands, so it must be one that the user's shell can run.
    script = str(PROGRAM) if __name__ == "__main__" else sys.argv[0]
    name = "warpfuzz" if shutil.which("warpfuzz") == script else script
    os.execve(PROGRAM, [name, *sys.argv[1:]], command_environment())


if __name__ == "__main__":
    main()
