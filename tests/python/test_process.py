"""The engine's life: reuse, budgets, threads, signals, forks and exit."""

import os
import re
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import corr
from samples import assert_close, grouped

# A job that would take hours, and a way to wait until it has the engine.
ENDLESS = """
        import os, signal, sys, threading, time
        import numpy as np
        import corr

        def endless():
            rows = np.random.default_rng(0).normal(size=2000).astype(np.float32)
            corr.top_k(np.broadcast_to(rows, (1_000_000, 2000)), 1, device="cpu")

        def wait_until_running():
            while not any(slot.busy for slot in list(corr._engines._slots.values())):
                time.sleep(0.01)
            time.sleep(0.1)

        def signal_when_running(number):
            threading.Thread(target=lambda: (wait_until_running(), os.kill(os.getpid(), number))).start()

        def works():
            return corr.correlate([[1.0, 2, 3], [3, 2, 1]])[0, 1] < -0.999

        corr.configure(host_memory="128M")
"""


def thread_ids():
    return set(os.listdir("/proc/self/task"))


def test_one_engine_is_kept_until_released(default_resources):
    x = grouped(600, 600)
    corr.configure(threads=3)
    before = thread_ids()
    corr.correlate(x, device="cpu")
    started = thread_ids() - before
    assert started
    corr.correlate(x, device="cpu")
    assert thread_ids() - before == started
    corr.release()
    assert_close(corr.correlate(x, device="cpu"), np.corrcoef(x))
    assert not thread_ids() & started


def test_budgets(default_resources):
    x = grouped(1500, 1500)
    corr.configure(host_memory="16M", threads=2)
    assert_close(corr.correlate(x, device="cpu"), np.corrcoef(x))
    assert 0 < corr.last_report()["peak_host_bytes"] <= 16 * 2**20
    corr.configure(host_memory=1000)
    with pytest.raises(MemoryError, match=r"configure\(host_memory=.\d+K.\)"):
        corr.correlate(x, device="cpu")


@pytest.mark.parametrize(
    "setting",
    [
        {"host_memory": "lots"},
        {"gpu_memory": "0G"},
        {"gpu_memory": -1},
        {"threads": 0},
        {"threads": 10**6},
        {"gpu": -1},
    ],
)
def test_bad_settings_are_named(setting):
    with pytest.raises(corr.UsageError, match=next(iter(setting))):
        corr.configure(**setting)


def test_resources_are_keywords_for_one_call():
    x = grouped(300, 300)
    corr.correlate(x, device="cpu", threads=1, host_memory="8 MiB")
    assert corr.last_report()["plan"]["threads"] == 1
    with pytest.raises(MemoryError):
        corr.correlate(x, device="cpu", host_memory=1000)
    assert_close(corr.correlate(x), np.corrcoef(x))


def test_a_long_call_shows_a_bar_on_a_terminal_and_clears_it(run_script):
    script = """
        import io

        class Terminal(io.StringIO):
            def isatty(self):
                return True

            def flush(self):
                if self.getvalue().count("%") == 1 and self.getvalue()[-1] != "\\r":
                    raise KeyboardInterrupt

        sys.stderr = terminal = Terminal()
        works()
        assert terminal.getvalue() == ""
        try:
            endless()
        except KeyboardInterrupt:
            print(terminal.getvalue().replace("\\r", "|").replace(" ", ""))
    """
    assert re.fullmatch(r"\|\[\]0%(\d+:\d\dleft)?\|\|", run_script(ENDLESS + script))


def test_report():
    corr.correlate(grouped(5, 9), device="cpu")
    report = corr.last_report()
    assert (report["device"], report["math"], report["rows"]) == ("cpu", "dgemm", 5)
    assert 0 < report["phases"]["multiply"] <= report["total_ms"]


def test_threads_get_their_own_results_and_warnings():
    def job(seed):
        x = grouped(40 + seed, 50, seed)
        x[0] = x[0] if seed % 2 else 1
        if seed % 16 == 0:
            corr.release()
        assert_close(corr.correlate(x)[1:, 1:], np.corrcoef(x[1:]))

    with warnings.catch_warnings(record=True) as caught, ThreadPoolExecutor(8) as pool:
        warnings.simplefilter("always")
        list(pool.map(job, range(128)))
    assert len(caught) == 64


def test_ctrl_c_stops_a_call_that_has_released_the_gil(run_script):
    script = """
        signal.signal(signal.SIGINT, signal.default_int_handler)
        signal_when_running(signal.SIGINT)
        try:
            endless()
        except KeyboardInterrupt:
            print("interrupted", works())
    """
    assert run_script(ENDLESS + script) == "interrupted True"


def test_ctrl_c_stops_a_wait_for_another_thread_and_exit_stops_that(run_script):
    script = """
        signal.signal(signal.SIGINT, signal.default_int_handler)
        threading.Thread(target=endless, daemon=True).start()
        wait_until_running()
        try:
            signal_when_running(signal.SIGINT)
            works()
        except KeyboardInterrupt:
            print("interrupted")
    """
    assert run_script(ENDLESS + script) == "interrupted"


def test_a_signal_handler_cannot_reenter(run_script):
    script = """
        signal.signal(signal.SIGUSR1, lambda *_: corr.release())
        signal_when_running(signal.SIGUSR1)
        try:
            endless()
        except corr.Error as error:
            print(error)
    """
    assert "signal handler" in run_script(ENDLESS + script)


def test_a_forked_child_works_and_exits(run_script):
    script = """
        x = np.random.default_rng(0).normal(size=(600, 600))
        r = corr.correlate(x, device="cpu")
        if os.fork() == 0:
            sys.exit(0 if np.array_equal(corr.correlate(x, device="cpu"), r) else 1)
        print(os.wait()[1], works())
    """
    assert run_script(ENDLESS + script) == "0 True"


def test_a_child_forked_during_a_call_gets_an_error(run_script):
    script = """
        threading.Thread(target=endless, daemon=True).start()
        wait_until_running()
        if os.fork() == 0:
            try:
                works()
            except corr.Error as error:
                print(error)
            sys.exit()
        assert os.wait()[1] == 0
    """
    assert "spawn" in run_script(ENDLESS + script)


def test_gpu_never_falls_back(run_script):
    script = """
        import corr
        try:
            corr.correlate([[1.0, 2, 3], [3, 2, 1]], device="gpu")
        except RuntimeError as error:
            print(type(error).__name__)
    """
    assert run_script(script, CUDA_VISIBLE_DEVICES="") == "GpuError"


def test_only_numpy_is_needed(run_script):
    script = """
        import sys
        sys.modules.update(dict.fromkeys(["pandas", "cupy", "torch", "dask", "scipy"]))
        import corr
        print(corr.top_k([[1.0, 2, 3], [3, 2, 1]], 1)["col"])
    """
    assert run_script(script) == "[1 0]"
