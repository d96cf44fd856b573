"""Does work in forks of this Python, where an edit leaves no trace and a crash costs one answer."""

import gc
import json
import os
import signal
from collections.abc import Callable
from typing import Any, NoReturn, TextIO

import fpin_inputs

Json = dict[str, Any]


def answer(work: Callable[[], Json]) -> Json:
    """What it returns or raises, with the paths that it has read."""
    result = _outcome_of(work)
    return result | {"read": result.get("read", []) + fpin_inputs.news()}


def _outcome_of(work: Callable[[], Json]) -> Json:
    try:
        return work()
    except (RecursionError, MemoryError) as error:
        return {"error": "it nests too deeply for Python", "error_kind": _kind_of(error)}
    except SyntaxError as error:
        where = f" at line {error.lineno}" if error.lineno else ""
        return {"error": f"syntax error{where}: {error.msg}"}
    except (ImportError, LookupError) as error:
        return {"error": repr(error) if isinstance(error, KeyError) else str(error)}
    except Exception as error:
        # Triton wraps a cause once for each call on the way to it, and quotes the source above it.
        cause: BaseException = error
        while cause.__cause__:
            cause = cause.__cause__
        message = getattr(cause, "error_message", None) or f"{type(cause).__name__}: {cause}"
        quoted = str(error).partition("\n^")[0].splitlines()
        line = next((a for a, b in zip(quoted, quoted[1:], strict=False) if b.strip() == "^"), "")
        return {
            "error": " ".join(message.split()) + (f" (in `{line.strip()}`)" if line else ""),
            "error_kind": _kind_of(cause),
        }


def _kind_of(error: BaseException) -> str | None:
    """A mishap may not happen again, so it is never cached."""
    return "mishap" if isinstance(error, OSError | MemoryError) else None


def serve(handler: Callable[[Json], Json], requests: TextIO, answers: TextIO) -> None:
    """One JSON object in, and one out, on each line."""
    for line in requests:
        result = answer(lambda: handler(json.loads(line)))  # noqa: B023
        print(json.dumps(result), file=answers, flush=True)


class Fork:
    """Answers requests until it is closed. What one of them changes, the later ones see."""

    def __init__(self, handler: Callable[[Json], Json]) -> None:
        down, up = os.pipe(), os.pipe()
        # A collection in the child would copy every page that has an object.
        gc.freeze()
        self._child = os.fork()
        if self._child == 0:
            os.close(down[1])
            _serve_and_exit(handler, down[0], up[1])
        os.close(down[0])
        os.close(up[1])
        self._requests, self._answers = down[1], os.fdopen(up[0])

    def ask(self, request: Json) -> Json | None:
        """None if it has died."""
        try:
            with open(self._requests, "w", closefd=False) as requests:
                print(json.dumps(request), file=requests)
        except BrokenPipeError:
            return None
        line = self._answers.readline()
        return json.loads(line) if line.endswith("\n") else None

    def close(self) -> int:
        """Returns its exit status. Its younger siblings hold its pipe too, so it is killed."""
        os.close(self._requests)
        os.kill(self._child, signal.SIGKILL)
        self._answers.close()
        return os.waitstatus_to_exitcode(os.waitpid(self._child, 0)[1])


def _serve_and_exit(handler: Callable[[Json], Json], requests: int, answers: int) -> NoReturn:
    try:
        serve(handler, os.fdopen(requests), os.fdopen(answers, "w"))
    finally:
        os._exit(1)


def death(status: int, seconds: int) -> Json:
    late = status == -signal.SIGALRM
    ending = f"did not finish within {seconds} s" if late else f"crashed ({status})"
    return {"error": f"Triton {ending}", "error_kind": "mishap"}


def in_a_fork(work: Callable[[], Json], seconds: int) -> Json:
    def timed(_: Json) -> Json:
        signal.alarm(seconds)
        return work()

    fork = Fork(timed)
    result = fork.ask({})
    status = fork.close()
    return death(status, seconds) if result is None else result
