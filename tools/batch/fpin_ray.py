"""Schedules `fpin fix --diff` on a Ray cluster.

The folder in its argument has work.json. For task N it leaves N.out, N.err and N.patch there, and
prints `fpin: done N STATUS NODE` on standard error.
"""

import ctypes
import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

Json = dict[str, Any]

RETRIES = 5
CONNECT_SECONDS = 10
POLL_SECONDS = 2
PR_SET_PDEATHSIG = 1


def failure(why: str, node: str = "") -> Json:
    return {
        "status": 2,
        "node": node,
        "out": b"",
        "patch": b"",
        "err": f"fpin: error: {why}".encode(),
    }


def report_in(result: Json) -> Json:
    """Empty if fpin ended without one."""
    try:
        return dict(json.loads(result["out"]))
    except ValueError:
        return {}


def without_gpu(result: Json, why: str) -> Json:
    """A first pass that stands gives the `--gpu off` of that pass as its reason, unasked."""
    report = report_in(result)
    if "gpu" not in report:
        return result
    report["gpu"]["why_not_run"] = why
    return result | {"out": json.dumps(report).encode()}


def fix(work: Json, task: Json, *options: str) -> Json:
    """Runs on a node."""
    import ray

    node = ray.get_runtime_context().get_node_id()
    for path in (work["fpin"], task["folder"]):
        if not os.path.exists(path):
            return failure(f"{path} is not on the Ray node {socket.gethostname()}", node)
    words = task["words"]
    flags = words.index("--")
    with tempfile.TemporaryDirectory(prefix="fpin-") as scratch:
        patch = Path(scratch, "patch")
        own = ["--format=json", f"-j{work['threads']}", f"--patch={patch}", *options]
        done = subprocess.run(
            [work["fpin"], "fix", "--diff", *words[:flags], *own, *words[flags:]],
            cwd=task["folder"],
            env=os.environ | {"TMPDIR": scratch, "FPIN_PARENT": str(os.getpid())},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            check=False,
        )
        # A node that is going down may take fpin first. Ray tries again elsewhere.
        if done.returncode in (-signal.SIGKILL, -signal.SIGTERM):
            raise InterruptedError("fpin was killed")
        text = patch.read_bytes() if patch.exists() else b""
    said = {"out": done.stdout, "err": done.stderr, "patch": text}
    return {"status": done.returncode, "node": node, **said}


def connect(address: str) -> None:
    import ray

    # Ray itself would try for many minutes.
    host, _, port = address.rpartition("://")[2].rpartition(":")
    if port.isdigit():
        socket.create_connection((host.strip("[]"), int(port)), CONNECT_SECONDS).close()
    ray.init(address=address, log_to_driver=False, logging_level="ERROR")


def schedule(work: Json, folder: Path) -> None:
    import ray

    def has_gpus() -> bool:
        return bool(ray.cluster_resources().get("GPU"))

    def finish(index: int, result: Json) -> None:
        for part in ("out", "err", "patch"):
            (folder / f"{index}.{part}").write_bytes(result[part])
        print(
            f"\nfpin: done {index} {result['status']} {result['node']}", file=sys.stderr, flush=True
        )

    def finish_by_proof(index: int, result: Json) -> None:
        if work["gpu"] == "on":
            finish(index, failure("--gpu on, but the cluster has lost its GPUs"))
        else:
            finish(index, without_gpu(result, "the cluster has no GPU"))

    if work["gpu"] == "on" and not has_gpus():
        raise LookupError("--gpu on, but the cluster has no GPU")
    if work["threads"] > max(node["Resources"].get("CPU", 0) for node in ray.nodes()) > 0:
        raise LookupError(f"no node has the {work['threads']} cores of -j")
    remote: Any = ray.remote(max_retries=RETRIES, retry_exceptions=[InterruptedError])(fix)
    prove = remote.options(num_cpus=work["threads"], scheduling_strategy="SPREAD")
    # A GPU node may offer no cores, to keep other work away.
    confirm = remote.options(num_cpus=0, num_gpus=1)
    tasks = work.pop("tasks")
    waiting = {prove.remote(work, task, "--gpu=off"): index for index, task in enumerate(tasks)}
    proved: dict[int, Json] = {}
    while waiting:
        ready = ray.wait(list(waiting), timeout=POLL_SECONDS)[0]
        for reference in ready:
            index = waiting.pop(reference)
            try:
                result = ray.get(reference)
            except ray.exceptions.RayError as error:
                result = failure(f"Ray gave up on it: {str(error).strip().splitlines()[-1]}")
            if index in proved or work["gpu"] == "off":
                finish(index, result)
            elif not report_in(result).get("sites"):
                finish(index, without_gpu(result, "no kernel needed it"))
            elif has_gpus():
                proved[index] = result
                waiting[confirm.remote(work, tasks[index])] = index
            else:
                finish_by_proof(index, result)
        if not ready and not has_gpus():
            for reference, index in [each for each in waiting.items() if each[1] in proved]:
                ray.cancel(reference)
                del waiting[reference]
                finish_by_proof(index, proved[index])


def main() -> None:
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
    folder = Path(sys.argv[1])
    work = json.loads((folder / "work.json").read_bytes())
    try:
        connect(work["address"])
        schedule(work, folder)
    except ImportError as error:
        sys.exit(f"fpin: error: {sys.executable}: {error}; FPIN_RAY_PYTHON names another Python")
    except (OSError, LookupError, ValueError, RuntimeError) as error:
        sys.exit(f"\nfpin: error: {' '.join(str(error).split())}")


if __name__ == "__main__":
    main()
