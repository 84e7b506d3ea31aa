"""Running named tasks in other processes, here or on a Dask cluster.

It imports no numerical code, so that a new worker can set its thread count first.
"""

import multiprocessing
import os
import signal
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor, ThreadPoolExecutor, as_completed
from importlib import import_module
from queue import SimpleQueue
from threading import Thread

from hsi_lidar_albedo.errors import InputError
from hsi_lidar_albedo.threads import thread_count

Tasks = Mapping[str, Callable[[], object]]
Failures = Iterator[tuple[str, str]]  # each task as it ends, with why it failed or ''
DIED = "its worker process died, perhaps for lack of memory"


def run_here(tasks: Tasks, workers: int | None = None) -> Failures:
    """Each worker has a pool of its own, so that one that dies takes only its task with it."""
    workers = max(1, min(workers or thread_count(), len(tasks)))
    idle: SimpleQueue[ProcessPoolExecutor] = SimpleQueue()

    def new_worker() -> ProcessPoolExecutor:
        threads = max(1, thread_count() // workers)
        return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _prepare, (threads,))

    def run(name: str) -> tuple[str, str]:
        worker = idle.get()
        try:
            return name, worker.submit(attempt, tasks[name]).result()
        except BrokenExecutor:
            worker = new_worker()
            return name, DIED
        finally:
            idle.put(worker)

    for _ in range(workers):
        idle.put(new_worker())
    waiters = ThreadPoolExecutor(workers)
    try:
        for future in as_completed([waiters.submit(run, name) for name in tasks]):
            yield future.result()
    finally:
        waiters.shutdown(cancel_futures=True)
        while not idle.empty():
            idle.get().shutdown()


def run_on_cluster(tasks: Tasks, scheduler: str) -> Failures:
    """The workers need this package, and must see the files under the same paths."""
    try:
        distributed = import_module("distributed")
    except ImportError:
        raise InputError("--scheduler needs Dask: install hsi_lidar_albedo[cluster]") from None
    try:
        client = distributed.Client(scheduler, timeout="10s", set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {scheduler}: {error}") from None
    with client:
        names = {client.submit(attempt, task, pure=False): name for name, task in tasks.items()}
        for future in distributed.as_completed(names, loop=client.loop):
            fault = future.exception()
            yield names[future], f"the cluster failed on it: {fault}" if fault else future.result()


def attempt(task: Callable[[], object]) -> str:
    """Why the task failed, or ''. Even a fault of ours on one capture must not end the rest."""
    try:
        task()
    except (InputError, OSError) as error:
        return str(error)
    except Exception as error:
        return f"unexpected {type(error).__name__}: {error}"
    return ""


def _prepare(threads: int) -> None:
    os.environ["OMP_NUM_THREADS"] = str(threads)
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C ends it at once, with no traceback
    Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
