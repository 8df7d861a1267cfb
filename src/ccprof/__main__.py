"""The `ccprof` command."""

import sys


def main() -> int:
    from ccprof.cli.app import run

    return run(sys.argv[1:])


if __name__ == "__main__":
    sys.exit(main())
