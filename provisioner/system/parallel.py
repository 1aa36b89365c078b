"""Runs jobs side by side. The first failure, or an interrupt, stops them all."""

from __future__ import annotations

import threading
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, Future, wait
from typing import TypeVar

from provisioner.system import process

T = TypeVar("T")
_WORKERS = 6


def run(
    jobs: Sequence[Callable[[], T]], cancelled: threading.Event | None = None, tick: Callable[[], None] = lambda: None
) -> list[T]:
    """Run the jobs in threads, starting them in order, and return their results in order.

    `tick` is called each second or so meanwhile.
    """
    futures: list[Future[T]] = [Future() for _ in jobs]
    queue = deque(zip(jobs, futures, strict=True))
    try:
        for _ in jobs[:_WORKERS]:  # daemons, or one that waits on a silent server would keep gpuenv from ending
            threading.Thread(target=_work, args=(queue,), daemon=True).start()
        while True:
            done, waiting = wait(futures, 1.0, FIRST_EXCEPTION)
            for future in done:
                future.result()
            if not waiting:
                return [future.result() for future in futures]
            tick()
    except BaseException:
        if cancelled:
            cancelled.set()
        running = [future for future in futures if not future.cancel()]
        for _ in range(5):  # a job may start another child before it notices
            process.end_all()
            if not wait(running, 0.3).not_done:
                break
        raise


def _work(queue: deque[tuple[Callable[[], T], Future[T]]]) -> None:
    while True:
        try:
            job, future = queue.popleft()
        except IndexError:
            return
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(job())
            except BaseException as error:
                future.set_exception(error)
