"""What the Python package's calls cost, beside the command's, NumPy's and, if it is installed, Warp's.

Prints a Markdown table of medians by the wall clock.
"""

import argparse
import importlib.util
import json
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

import fieldstate as fs

ROUNDS = 11
STEPS = 1000
CALLS = 500
# In seconds. A step that follows sooner waits to share a submission, and its call costs next to nothing.
PAUSE = 300e-6
# As vec4, these are 64 MiB.
LARGE = 1 << 22
SMALL = 40_000

SCENE = """
params.N = 1
buffers.state = { type = "vec4", count = "N" }

[[passes]]
shader = "count.comp"
threads = "N"
bind = { state = "state" }
"""
SHADER = """#version 450
layout(local_size_x = 256) in;
layout(binding = 0) buffer State { vec4 a[]; } state;
void main() {
    uint i = gl_GlobalInvocationID.x;
    if (i < state.a.length()) state.a[i] += 1.0;
}
"""

Work = Callable[[], object]


def seconds(work: Work) -> float:
    start = time.perf_counter()
    result = work()
    elapsed = time.perf_counter() - start
    # Freeing an array is no part of reading it.
    del result
    return elapsed


def in_turn(*measures: Callable[[], float]) -> list[float]:
    """The median of each, after a round that does not count."""
    rounds = [[measure() for measure in measures] for _ in range(1 + ROUNDS)]
    return [statistics.median(column) for column in zip(*rounds[1:], strict=True)]


def row(what: str, value: float, unit: str, baseline: float | None = None, aim: str = "") -> None:
    scale = {"µs": 1e6, "ms": 1e3}[unit]
    ratio = f", {value / baseline:.3f}×" if baseline else ""
    print(f"| {what} | {value * scale:,.2f} {unit}{ratio} | {aim} |", flush=True)


def long_run(title: str, scene: str, params: dict[str, int], command: str) -> None:
    """Both sides start afresh, and leave out their first step."""
    settings = [f"--set={name}={value}" for name, value in params.items()]

    def by_command() -> float:
        words = [command, "run", scene, "--headless", "--json", f"--steps={1 + STEPS}", *settings]
        printed = subprocess.run(words, capture_output=True, check=True).stdout
        return float(json.loads(printed)["timing"]["wall_us_per_step"]) * 1e-6 * STEPS

    def by_python() -> float:
        with fs.Scene(scene, params) as sim:
            sim.step(1, wait=True)
            return seconds(lambda: sim.step(STEPS))

    theirs, ours = in_turn(by_command, by_python)
    row(f"{STEPS:,} steps of {title}: the command", theirs, "ms")
    row(f"The same: `step({STEPS})`", ours, "ms", theirs, "1.02×")


def single_calls(title: str, launch: Work, wait: Work, aim: str = "") -> None:
    def calls(count: int) -> None:
        for _ in range(count):
            launch()

    def alone() -> float:
        wait()
        until = time.perf_counter() + PAUSE
        while time.perf_counter() < until:
            pass
        return seconds(launch)

    def loop() -> float:
        wait()
        return (seconds(lambda: calls(STEPS)) + seconds(wait)) / STEPS

    row(f"{title}: a call to an idle device", statistics.median(alone() for _ in range(CALLS)), "µs", aim=aim)
    row("The same: a step of a long loop, with the device's time", in_turn(loop)[0], "µs")


def read(title: str, fetch: Work, aim: str = "") -> None:
    array = np.ones((LARGE, 4), np.float32)
    copy, ours = in_turn(lambda: seconds(array.copy), lambda: seconds(fetch))
    row("64 MiB: NumPy's `copy()`", copy, "ms")
    row(f"64 MiB: {title}", ours, "ms", copy, aim)


def steer(sim: fs.Scene) -> None:
    sim.knobs["gain"] = 1.0
    sim.step()


def fieldstate_rows(folder: str, command: str) -> None:
    long_run("gpu-state", "gpu-state", {}, command)
    long_run(f"{LARGE:,} counters", folder, {"N": LARGE}, command)
    for name in ["gpu-state", "ising"]:
        with fs.Scene(name) as sim:
            single_calls(f"`step(1)` of {name}", sim.step, sim.wait, "25 µs")
    with fs.Scene("gpu-state") as sim:
        single_calls("Setting a knob, and `step(1)` of gpu-state", lambda: steer(sim), sim.wait)
    for count in [SMALL, LARGE]:
        with fs.Scene(folder, {"N": count}) as sim:
            single_calls(f"`step(1)` of {count:,} counters", sim.step, sim.wait, "25 µs")
            assert (sim["state"] == sim.steps).all()
    with fs.Scene(folder, {"N": LARGE}) as sim:
        read('`sim["state"]`', lambda: sim["state"], "1.5×")
    row("Making and closing a small scene", in_turn(lambda: seconds(lambda: fs.Scene(folder).close()))[0], "ms")


def warp_rows() -> None:
    from calls_in_warp import Counters

    for count in [SMALL, LARGE]:
        counters = Counters(count)
        single_calls(f"Warp's `launch` of {count:,} counters", counters.launch, counters.wait)
        assert (counters.read() == counters.launches).all()
    read("Warp's `.numpy()`", counters.read)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--command", default="fieldstate", help="the command to compare with")
    command = parser.parse_args().command
    device = next(device.name for device in fs.devices() if device.chosen)
    print(f"| On {device} | Measured | At most |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "scene.toml").write_text(SCENE)
        Path(folder, "count.comp").write_text(SHADER)
        fieldstate_rows(folder, command)
    if importlib.util.find_spec("warp"):
        warp_rows()


if __name__ == "__main__":
    main()
