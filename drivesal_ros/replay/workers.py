"""Running jobs side by side. Each has a process to itself, so a crash costs one bag."""

import atexit
import multiprocessing
import os
import secrets
import shutil
import signal
import site
import sys
from collections.abc import Iterator, Sequence
from multiprocessing.connection import Connection, wait
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

from drivesal_ros.errors import DrivesalError
from drivesal_ros.replay.job import Job
from drivesal_ros.replay.run import replay

_CORES_EACH = 2
_MOST_BY_DEFAULT = 4  # each holds its own networks in memory

Finished = Iterator[tuple[Job, str | None]]  # each job as it ends, with its error


def on_this_machine(jobs: Sequence[Job], count: int | None) -> Finished:
    """Run jobs in at most `count` processes at a time, which share the cores."""
    cores = (
        len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    )
    count = min(count or min(max(cores // _CORES_EACH, 1), _MOST_BY_DEFAULT), len(jobs))
    context = multiprocessing.get_context("spawn")
    waiting, running = list(reversed(jobs)), dict[Any, tuple[Job, Any]]()
    try:
        while waiting or running:
            while waiting and len(running) < count:
                job, (ours, theirs) = waiting.pop(), context.Pipe(duplex=False)
                process = context.Process(target=_work, args=(job, cores // count or 1, theirs))
                process.start()
                theirs.close()
                running[ours] = job, process
            pipe: Any
            for pipe in wait(list(running)):
                job, process = running.pop(pipe)
                yield job, _collect(pipe, process)
    finally:
        for _, process in running.values():
            process.terminate()
            process.join()


def on_ray(jobs: Sequence[Job], address: str) -> Finished:
    """Run jobs on a cluster whose nodes see the same paths. `local` starts one on loopback."""
    if address == "local":
        # Read on import. Without it, Ray turns even 127.0.0.1 into the network's address.
        os.environ.update(RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0", RAY_USAGE_STATS_ENABLED="0")
    try:
        import ray
    except ImportError as error:
        raise DrivesalError(
            "--ray needs Ray. Install drivesal_ros with its `ray` extra."
        ) from error
    try:
        if address == "local":
            _start_local(ray)
        else:
            ray.init(address, logging_level="error")
    except (ConnectionError, ValueError) as error:
        raise DrivesalError(f"No Ray cluster answers at {address}. Check `ray status`.") from error
    try:
        resources = ray.cluster_resources()
        device = jobs[0].settings.device
        gpus = int(device.startswith("cuda") or (device == "auto" and "GPU" in resources))
        if gpus > resources.get("GPU", 0):
            raise DrivesalError(f"device is {device}, but the Ray cluster has no GPU.")
        cores = max(min(_CORES_EACH, *(_cores_of(node) for node in ray.nodes())), 1)
        task = ray.remote(num_cpus=cores, num_gpus=gpus, max_calls=1, max_retries=1)(_attempt)
        running = {task.remote(job, cores): job for job in jobs}
        while running:
            (done,), _ = ray.wait(list(running))
            try:
                yield running[done], ray.get(done)
            except ray.exceptions.RayError as error:
                yield running[done], f"The Ray task failed: {str(error).strip().splitlines()[-1]}"
            del running[done]
    finally:
        ray.shutdown()


def _start_local(ray: Any) -> None:
    """Even with usage reports off, Ray asks the clouds' metadata services where it is running.

    A cluster file in its home folder stops that, so its daemons get a home that has one.
    """
    home, own = str(Path.home()), Path(mkdtemp(prefix="drivesal-ray-"))
    atexit.register(shutil.rmtree, own, ignore_errors=True)
    (own / "ray_bootstrap_config.yaml").write_text("{}")
    os.environ.setdefault("RAY_AUTH_TOKEN", secrets.token_hex())  # else it is kept in that home
    os.environ.update(HOME=str(own), PYTHONUSERBASE=site.getuserbase())
    try:
        tasks = {"env_vars": {"HOME": home}}
        ray.init("local", include_dashboard=False, runtime_env=tasks, logging_level="error")
    finally:
        os.environ["HOME"] = home


def _cores_of(node: dict[str, Any]) -> int:
    """A head node that takes no tasks sets no limit."""
    return int(node["Resources"].get("CPU", _CORES_EACH))


def _attempt(job: Job, threads: int) -> str | None:
    os.environ.setdefault("OMP_NUM_THREADS", str(threads))  # read when torch is imported
    try:
        replay(job)
    except (DrivesalError, OSError) as error:
        return str(error)
    except Exception as error:
        return f"{type(error).__name__}: {error}. Replay this bag alone for the traceback."
    return None


def _work(job: Job, threads: int, pipe: Connection) -> None:
    # The parent hears Ctrl-C and ends its workers, which unwind and so leave nothing behind.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    pipe.send(_attempt(job, threads))


def _collect(pipe: Connection, process: Any) -> str | None:
    try:
        return pipe.recv()
    except EOFError:
        process.join()
        return f"The worker died with status {process.exitcode}. If memory ran out, use fewer."
    finally:
        pipe.close()
        process.join()
