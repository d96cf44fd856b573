"""usage: cluster.py SOURCE: run a batch on two Ray nodes on loopback, and kill one of them."""

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

os.environ |= {"RAY_USAGE_STATS_ENABLED": "0", "FPIN_RAY_PYTHON": sys.executable}
# This makes Ray listen on loopback alone.
os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"

# It holds up the first compile on the node that is to die.
wrapper = Path("nvcc").absolute()
wrapper.write_text(
    f'#!/bin/sh\n[ -n "$DOOMED" ] && touch {wrapper}.held && exec sleep 100\n'
    f'exec {shutil.which("nvcc")} "$@"\n'
)
wrapper.chmod(0o755)
os.environ["FPIN_NVCC"] = str(wrapper)

FIRST_PASS = ("--gpu off", "the cluster has no GPU", "no kernel needed it")
names = [f"c{number}" for number in range(3)]
for name in names:
    Path(name).mkdir()
    shutil.copy(sys.argv[1], name)
words = ["fpin", "batch", *names, "--arch=sm_90", "--format=json"]


def main():
    from ray.cluster_utils import Cluster

    cluster = Cluster()
    shared = {"num_cpus": 1, "node_ip_address": "127.0.0.1", "object_store_memory": 100 << 20}
    try:
        # Ray takes the GPU on trust, and fpin will say that it found none.
        head = cluster.add_node(**shared, num_gpus=1, include_dashboard=False)
        doomed = cluster.add_node(**shared, num_gpus=0, env_vars={"DOOMED": "1"})
        batch = subprocess.Popen([*words, "--ray", cluster.address], stdout=subprocess.PIPE)
        while not Path("nvcc.held").exists():
            assert batch.poll() is None, "the second node got no work"
            time.sleep(0.1)
        cluster.remove_node(doomed, allow_graceful=False)
        report = json.loads(batch.communicate(timeout=400)[0])
    finally:
        cluster.shutdown()

    assert batch.returncode == 0, report
    assert {checkout["node"] for checkout in report["checkouts"]} == {head.node_id}
    # Only the GPU node gives another reason.
    for checkout in report["checkouts"]:
        assert checkout["report"]["gpu"]["why_not_run"] not in FIRST_PASS, checkout
    subprocess.run([*words, "--out=local"], check=True, capture_output=True)
    for name in names:
        patch = Path(f"fpin-batch/{name}.patch").read_text()
        assert "fmaf" in patch and patch == Path(f"local/{name}.patch").read_text()


main()
