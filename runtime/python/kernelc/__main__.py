"""The `kernelc` command, which the package carries."""

import os
import sys

BINARY = os.path.join(os.path.dirname(__file__), "_bin", "kernelc")


def main() -> None:
    os.environ.setdefault("KERNELC_PYTHON", sys.executable)
    os.execv(BINARY, ["kernelc", *sys.argv[1:]])


if __name__ == "__main__":
    main()
