"""The `fieldstate` command, which is also `python -m fieldstate`."""

import signal
import sys

from . import _native


def main() -> int:
    """Run the command, and return its exit status."""
    # The command answers Ctrl-C itself, by finishing its files.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.command(sys.argv)


if __name__ == "__main__":
    sys.exit(main())
