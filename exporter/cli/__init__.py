"""The command line: argument parsing and printing only. A command's module is imported when it runs."""

import gc
import os
import sys
from importlib import import_module

from exporter.cli.output import warn
from exporter.cli.parser import make_parser
from exporter.errors import ConvexportError


def console() -> int:
    """`main`, for a process that ends with it."""
    gc.set_threshold(100_000, 50, 100)  # a build makes millions of objects and next to no cycles
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # numpy would start a busy thread for each core, for nothing
    status = main()
    gc.freeze()  # nor need Python look for any on its way out
    return status


def main(arguments: list[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(encoding="utf-8", errors="replace")
    arguments = sys.argv[1:] if arguments is None else arguments
    args = make_parser(*arguments[:1]).parse_args(arguments)
    try:
        module, function = args.function.split(".")
        status: int = getattr(import_module(f"exporter.cli.{module}"), function)(args)
        sys.stdout.flush()
    except BrokenPipeError:  # piped into `head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except KeyboardInterrupt:
        warn("convexport: interrupted. The archive is whole, and the next build goes on from here.")
        return 130
    except Exception as error:
        if args.debug:
            raise
        warn(f"convexport: {explain(error)}")
        return error.status if isinstance(error, ConvexportError) else 1
    return status


def explain(error: Exception) -> str:
    if isinstance(error, ConvexportError):
        return str(error)
    if isinstance(error, OSError):
        place = f"{error.filename}: " if error.filename else ""
        return f"{place}{error.strerror or error}. Nothing archived was lost; mend this and try again."
    return f"unexpected {type(error).__name__}: {error}. Run again with --debug, and please report what it prints."
