"""Threads share the cores, within a container's quota as the kernel's manual describes it."""

import gc
import os
import threading
import time
import weakref

import pytest

from polyridge.support import threads
from polyridge.support.cached import cached_property


@pytest.mark.parametrize(
    ("files", "n_threads"),
    [
        ({}, 64),
        ({"cpu.max": "max 100000"}, 64),
        ({"cpu.max": "250000 100000"}, 3),
        ({"cpu.max": "5000 100000"}, 1),
        ({"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 64),
        ({"cpu/cpu.cfs_quota_us": "200000", "cpu/cpu.cfs_period_us": "50000"}, 4),
    ],
)
def test_quotas(tmp_path, monkeypatch, files, n_threads):
    (tmp_path / "cpu").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text + "\n")
    monkeypatch.setattr(threads, "_CGROUP", tmp_path)
    monkeypatch.setattr(os, "sched_getaffinity", lambda process: range(64), raising=False)
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    monkeypatch.delenv("NUMBA_NUM_THREADS", raising=False)
    assert threads.thread_count() == n_threads


@pytest.fixture
def two_cores(monkeypatch):
    monkeypatch.setattr(threads, "thread_count", lambda: 2)


def test_inner_work_takes_the_core_that_outer_work_has_left(two_cores):
    meeting, finished = threading.Barrier(2, timeout=20), threading.Event()

    def late():
        assert finished.wait(20)
        while threads._pool(os.getpid())[1]._count > 1:
            time.sleep(0.001)
        return sorted(threads.each(lambda item: meeting.wait(), "ab"))

    assert threads.together(late, finished.set) == ([0, 1], None)
    finished.clear()
    assert threads.together(finished.set, late) == (None, [0, 1])


def test_an_inner_error_comes_out_and_frees_its_cores(two_cores):
    def inner(item):
        return sum(threads.each(lambda other: 1 / (item + other - 13), range(8)))

    for _ in range(50):
        with pytest.raises(ZeroDivisionError):
            threads.each(inner, range(8))
    meeting = threading.Barrier(2, timeout=20)
    time.sleep(0.05)
    assert sorted(threads.each(lambda item: meeting.wait(), "ab")) == [0, 1]


def test_two_objects_work_out_a_cached_property_at_once(two_cores):
    meeting = threading.Barrier(2, timeout=20)

    class Guest:
        @cached_property
        def place(self):
            return meeting.wait()

    guests = [Guest(), Guest()]
    found = threads.each(lambda guest: guest.place, guests)
    assert sorted(found) == [0, 1]
    assert [guest.place for guest in guests] == found


def test_outcomes_are_freed_without_the_garbage_collector(two_cores):
    gc.disable()
    try:
        kept = weakref.ref(threads.each(lambda item: {item}, range(4))[0])
        time.sleep(0.05)
        assert kept() is None
    finally:
        gc.enable()
