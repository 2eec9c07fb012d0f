"""Start a module under torchrun, on loopback."""

import os
import socket
import subprocess
import sys
from pathlib import Path


def torchrun(*arguments, processes=2):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    launcher = [
        "torch.distributed.run",
        f"--nproc-per-node={processes}",
        "--master-addr=127.0.0.1",
        f"--master-port={port}",
    ]
    loopback = {"GLOO_SOCKET_IFNAME": socket.if_nameindex()[0][1]}
    command, root = [sys.executable, "-m", *launcher, "-m", *map(str, arguments)], Path(__file__).parents[1]
    done = subprocess.run(command, capture_output=True, text=True, cwd=root, env=os.environ | loopback, timeout=400)
    assert done.returncode == 0, done.stderr
    return done.stdout
