"""The `viewsphere` command. Each command's module is imported only when it is run, to keep start-up short."""

import gc
import importlib
import io
import os
import sys
from collections.abc import Sequence

from viewsphere.cli.arguments import parse
from viewsphere.cli.terminal import tell
from viewsphere.errors import BadViewsError, ViewsphereError
from viewsphere.parallel.threads import ONE_THREAD_ENVIRONMENT

#: What a shell reports for a program that Ctrl-C or a closed pipe has ended.
INTERRUPTED, PIPE_CLOSED = 130, 141


def main() -> None:
    """Run the command as a process of its own."""
    os.environ.update(ONE_THREAD_ENVIRONMENT)
    # Start-up makes many objects that last to the end, and the collector would walk them again and again.
    gc.set_threshold(100_000)
    if sys.stdout is None or sys.stderr is None:
        # The caller closed one of them, and `print` would send our messages to the other.
        nowhere = open(os.devnull, "w")  # noqa: SIM115
        sys.stdout, sys.stderr = sys.stdout or nowhere, sys.stderr or nowhere
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    status = run(sys.argv[1:])
    try:
        sys.stdout.flush()
    except OSError:
        # Python flushes once more as it exits, and would print the same failure.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    gc.freeze()
    sys.exit(status)


def run(arguments: Sequence[str]) -> int:
    """Run a command and return its exit status."""
    try:
        options = parse(arguments)
        module, function = options.handler
        status: int = getattr(importlib.import_module(f"viewsphere.cli.{module}"), function)(options)
        sys.stdout.flush()
        return status
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        return PIPE_CLOSED
    except BadViewsError as error:
        for problem in error.problems:
            tell(f"error: {problem}")
        tell(f"Problems to mend: {len(error.problems)}. Nothing was written.")
    except (ViewsphereError, OSError) as error:
        tell(f"error: {error}")
    except MemoryError:
        tell("error: There is not enough memory for this.")
    return 2
