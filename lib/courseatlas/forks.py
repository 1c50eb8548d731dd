"""Kernels as forks of one process that has imported the libraries, which would cost each chapter seconds."""

import asyncio
import gc
import os
import signal
import subprocess
import sys
import uuid
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from multiprocessing.connection import Connection, Pipe
from threading import Lock
from typing import Any

import psutil
from jupyter_client import KernelManager
from jupyter_client.connect import KernelConnectionInfo
from jupyter_client.provisioning import LocalProvisioner

# No analysis module of ours belongs here: a chapter depends on those that it has imported.
SHARED = ["courseatlas.chapter", "ipykernel.kernelapp", "seaborn", "sklearn.cluster", "sklearn.linear_model"]
Fork = Callable[[list[str]], int]  # from a kernel's options to its process id


class Forked(LocalProvisioner):
    """Such a kernel is not our own child, so it is watched by its id."""

    fork: Fork
    process: Any

    async def launch_kernel(self, cmd: list[str], **kwargs: Any) -> KernelConnectionInfo:
        self.pid = self.pgid = self.fork(cmd[cmd.index("-f") :])  # type: ignore[assignment]
        self.process = psutil.Process(self.pid)
        return self.connection_info

    async def poll(self) -> int | None:
        with suppress(psutil.NoSuchProcess):
            if self.process and self.process.is_running() and self.process.status() != psutil.STATUS_ZOMBIE:
                return None
        return 0

    async def wait(self) -> int | None:
        while await self.poll() is None:
            await asyncio.sleep(0.05)
        self.process = None
        return 0


def start_by_fork(manager: KernelManager, fork: Fork) -> None:
    # A socket named for this kernel: a free port could be taken while the libraries are being imported.
    manager.transport, manager.ip = "ipc", f"@courseatlas-{uuid.uuid4().hex}"
    manager.provisioner = provisioner = Forked(kernel_spec=manager.kernel_spec, parent=manager)
    provisioner.fork = fork


@contextmanager
def fork_server(environment: dict[str, str]) -> Iterator[Fork | None]:
    """None except on Linux: Windows cannot fork, and macOS's own libraries do not survive it."""
    if sys.platform != "linux":
        yield None
        return
    (ours, theirs), turn = Pipe(), Lock()

    def fork(options: list[str]) -> int:
        with turn:
            ours.send(options)
            return ours.recv()

    # A kernel would name its back end before matplotlib is imported.
    environment = {"MPLBACKEND": "module://matplotlib_inline.backend_inline"} | environment
    command = [sys.executable, "-P", "-m", __name__, str(theirs.fileno())]
    server = subprocess.Popen(
        command, env=environment, stdin=subprocess.DEVNULL, pass_fds=[theirs.fileno()], start_new_session=True
    )
    theirs.close()
    with server, ours:
        yield fork


def reap(*_: Any) -> None:
    with suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass


def serve(requests: Connection) -> None:
    """Fork until `run` hangs up. A kernel that is still at work then finds its parent gone, and stops."""
    for module in SHARED:
        import_module(module)
    gc.freeze()  # or each kernel's collector would go through all of this, and so copy it
    # The only other threads are those of Arrow's allocator and of OpenBLAS, which both provide for a fork.
    warnings.filterwarnings("ignore", ".* use of fork", DeprecationWarning)
    signal.signal(signal.SIGCHLD, reap)
    with suppress(EOFError, ConnectionError):
        while True:
            options = [*requests.recv(), f"--IPKernelApp.parent_handle={os.getpid()}"]
            if not (kernel := os.fork()):
                requests.close()
                os.setsid()
                signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                return import_module("ipykernel.kernelapp").launch_new_instance(options)
            requests.send(kernel)
    reap()


if __name__ == "__main__":
    serve(Connection(int(sys.argv[1])))
