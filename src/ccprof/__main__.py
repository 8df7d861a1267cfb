"""The `ccprof` command."""

import gc
import sys


def main() -> int:
    gc.set_threshold(200_000)  # ccprof makes many objects and hardly any cycles
    try:
        return _run(sys.argv[1:])
    except KeyboardInterrupt:  # while the command line was still being imported
        return 130
    finally:
        gc.freeze()  # or Python would walk every object once more on its way out


def _run(args: list[str]) -> int:
    # Claude Code waits for these two, so they skip the command line library: its import, and its exit status 2.
    if args[:1] in (["statusline"], ["hook"]) and args[1:] not in (["--help"], ["-h"]):
        if args[0] == "hook":
            from ccprof.integration.hook import serve
        else:
            from ccprof.integration.statusline import serve
        serve(args[1:])
        return 0

    from ccprof.cli.app import run

    return run(args)


if __name__ == "__main__":
    sys.exit(main())
