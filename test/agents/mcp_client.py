"""Drives `fpin mcp` with the official client. mcp.test makes the files."""

import json
import os
import subprocess
from pathlib import Path

import anyio
from mcp import Client, StdioServerParameters

root = Path("root")


def server(**environment):
    words = ["mcp", "--gpu", "off", "--arch", "sm_90", str(root)]
    return Client(StdioServerParameters(command="fpin", args=words, env=os.environ | environment))


async def call(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    reply = result.structured_content
    assert json.loads(result.content[0].text) == reply
    assert len(result.content[0].text) < 8000
    assert reply["next"] and result.is_error == (reply["status"] == "error"), reply
    return reply


async def tools(client):
    listed = (await client.list_tools()).tools
    assert [tool.name for tool in listed] == ["check", "fix", "verify", "explain"]
    steps = []

    async def progress(done, total, message):
        steps.append(done)

    reply = (await client.call_tool("check", {}, progress_callback=progress)).structured_content
    assert [site["line"] for site in reply["sites"]] == [3, 4, 6], reply
    assert len(steps) > 1 and steps == sorted(set(steps)), steps

    before = (root / "k.cu").read_text()
    for narrowing, count in (({}, 3), ({"kernel": "second"}, 1), ({"line": 4}, 1)):
        reply = await call(client, "fix", path="k.cu", **narrowing)
        assert reply["patch"].count("fmaf") == count and not reply["written"], reply
    assert (root / "k.cu").read_text() == before
    reply = await call(client, "fix", kernel="secnod")
    assert "the nearest is second" in reply["problems"][0]["message"], reply

    reply = await call(client, "explain", path="k.cu", line=3)
    assert "FFMA" in reply["sites"][0]["uses"][0]["sass"][0], reply
    changed = before.replace("y[1] * y[2]", "__fmul_rn(y[1], y[2])")
    reply = await call(client, "verify", path="k.cu", text=changed)
    assert reply["verdict"] == "differs" and reply["kernels"][0]["same_flags"]["line"] == 3, reply

    (root / "old.cu").write_text(before)
    outside = Path("outside.h").read_text()
    reply = await call(client, "fix", path="k.cu", write=True)
    assert reply["changed_files"] == ["k.cu"] and Path("outside.h").read_text() == outside, reply
    reply = await call(client, "verify", old="old.cu", new="k.cu")
    assert reply["status"] == "clean", reply


async def whole_launches(client):
    kernel = """__global__ void k(float *y, int n) {{
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] += 1;
}}
void run(float *y, int n) {{ k<<<{}>>>(y, n); }}
"""
    (root / "tuned.cu").write_text(kernel.format("(n + 31) / 32, 32"))
    reply = await call(client, "verify", path="tuned.cu", text=kernel.format("(n + 63) / 64, 64"))
    assert reply["status"] == "clean" and "at the sizes that were tried" in reply["next"], reply
    assert "no GPU ran" in reply["kernels"][0]["same_flags"]["holds_for"], reply
    reply = await call(client, "verify", path="tuned.cu", text=kernel.format("(n + 63) / 64, 32"))
    assert reply["summary"] == "Verdict: differs (1 kernel). Kind: unwritten.", reply
    found = reply["kernels"][0]["same_flags"]
    assert (found["kind"], found["line"]) == ("unwritten", 3) and "inputs" not in found, reply
    assert found["advice"] in reply["next"] and len(json.dumps(reply)) < 1500, reply
    reply = await call(client, "verify", path="tuned.cu", pair="k=other")
    assert "has no such kernel" in json.dumps(reply["problems"]), reply


async def other_encoding(client):
    before = b"// caf\xe9\n__global__ void k(float *y) { *y = *y * *y + 1; }\n"
    (root / "latin.cu").write_bytes(before)
    reply = await call(client, "fix", path="latin.cu")
    assert "this patch will not apply" in reply["next"], reply
    await call(client, "fix", path="latin.cu", write=True)
    assert (root / "latin.cu").read_bytes() == before.replace(b"*y * *y + 1", b"fmaf(*y, *y, 1)")


async def not_covered(client):
    (root / "mixed").mkdir()
    (root / "mixed/k.cu").write_text("__global__ void k(float *y) { *y = 1; }\n")
    (root / "mixed/wave.hip").write_text("__global__ void wave() {}\n")
    reply = await call(client, "check", path="mixed")
    assert reply["kernels_covered"] == 1 and "Not covered: 1" in reply["summary"], reply
    assert [(p["kind"], p["file"]) for p in reply["problems"]] == [
        ("not covered", "mixed/wave.hip")
    ]


async def aims(client):
    (root / "aims").mkdir()
    (root / "aims/k.cu").write_text("__global__ void k(float *y) { *y = *y * *y + 1; }\n")
    (root / "aims/bessel.cu").write_text("__global__ void stuck(double *y) { *y = j0(*y); }\n")
    reply = await call(client, "fix", path="aims", fusion_off=True)
    assert "--fmad=true" in reply["build_lines"]["cmake"] and "build_lines" in reply["next"], reply
    reply = await call(client, "fix", path="aims", settle=True)
    assert "--fmad=true" not in reply["build_lines"]["cmake"], reply
    assert "The bits of 1 kernel change once" in reply["summary"], reply


async def refusals(client):
    for tool, arguments, why in (
        ("fix", {"path": "../outside.cu", "write": True}, "outside the root"),
        ("check", {"path": "link.cu"}, "outside the root"),
        ("check", {"flags": ["-I.."]}, "outside the root"),
        ("check", {"flags": ["-ccbin", "./mine"]}, "may not pass the flag -ccbin"),
        ("check", {"pathz": "k.cu"}, "the nearest is `path`"),
        ("explain", {"path": "k.cu", "line": "3"}, "must be a positive integer"),
        ("check", {"cursor": "9.9"}, "unknown or too old"),
    ):
        reply = await call(client, tool, **arguments)
        assert reply["status"] == "error" and why in reply["summary"], reply


async def paging(client):
    body = "".join(f"  y[{at}] = x[{at}] * a + x[{at + 1}];\n" for at in range(150))
    (root / "many.cu").write_text(f"__global__ void k(float *y, float *x, float a) {{\n{body}}}\n")
    for tool in ("check", "fix"):
        pages = [await call(client, tool, path="many.cu")]
        while cursor := pages[-1].get("next_cursor"):
            pages.append(await call(client, tool, cursor=cursor))
        assert len(pages) > 1
        lines = [site["line"] for page in pages for site in page.get("sites", [])]
        assert lines == (list(range(2, 152)) if tool == "check" else [])
    patch = "".join(page.get("patch", "") for page in pages)
    subprocess.run(["git", "apply"], input=patch.encode(), cwd=root, check=True)
    assert (root / "many.cu").read_text().count("fmaf") == 150


async def cancellation(client):
    note = Path("slow-nvcc.pid")
    async with anyio.create_task_group() as group:
        group.start_soon(call, client, "check")
        while not note.exists() or not note.read_text().endswith("\n"):
            await anyio.sleep(0.05)
        # It answers while that call runs.
        await client.list_tools()
        group.cancel_scope.cancel()
    status = Path(f"/proc/{int(note.read_text())}/status")
    while status.exists() and "zombie" not in status.read_text():
        await anyio.sleep(0.05)
    assert (await call(client, "check", path=".."))["status"] == "error"


async def main():
    with anyio.fail_after(500):
        async with server() as client:
            await tools(client)
            for part in (whole_launches, other_encoding, not_covered, aims, refusals, paging):
                await part(client)
        async with server(FPIN_NVCC=str(Path("slow-nvcc").absolute())) as client:
            await cancellation(client)


anyio.run(main)
