"""The spring step in Taichi: bare, with moments in the kernel, and with a constant changed.

Prints the work, the size and the median wall microseconds a step.
"""

import argparse
import os
import statistics
import time
from collections.abc import Callable
from typing import Any

import taichi as ti  # type: ignore

# Taichi reads annotations as it compiles, and its types are values. It refuses `-> None`.
Template: Any = ti.template()
Vec4: Any = ti.math.vec4

DT = 1 / 60
STIFFNESS = 4.0
ROUNDS = 7
EDITS = 3
LAUNCHES = 4
# Launching from Python costs more than a small step, so one kernel holds several.
STEPS_A_LAUNCH = 10
# For the moments, each of these threads sums its own particles, and a few then sum the sums.
SUMMING_THREADS = 1 << 18
MERGING_THREADS = 1 << 11


@ti.func
def uniform() -> Vec4:
    return Vec4(ti.random() - 0.5, ti.random() - 0.5, ti.random() - 0.5, 0.0)


@ti.func
def merged(a: Vec4, b: Vec4) -> Vec4:
    """Merges two sets of least, greatest, sum and sum of squares."""
    return Vec4(ti.min(a.x, b.x), ti.max(a.y, b.y), a.z + b.z, a.w + b.w)


@ti.func
def turns(thread: int, threads: int, items: int) -> int:
    """How many items fall to a thread when they are dealt out in turn."""
    return (items - thread + threads - 1) // threads


@ti.data_oriented
class Simulation:
    """Particles on springs. A step moves 112 bytes for each."""

    def __init__(self, count: int) -> None:
        self.count = count
        self.threads = min(count, SUMMING_THREADS)
        self.state = [Vec4.field(shape=2 * count) for _ in range(2)]
        self.anchors = Vec4.field(shape=count)
        self.heat = Vec4.field(shape=count)
        self.partial_counts = ti.field(ti.i32, self.threads)
        self.partials = Vec4.field(shape=self.threads)
        # Fields without axes get Taichi's fast reductions. A speed's bits sort as it does,
        # and an atomic minimum is native only for integers.
        self.finite = ti.field(ti.i32, ())
        self.least_bits, self.greatest_bits = ti.field(ti.i32, ()), ti.field(ti.i32, ())
        self.total, self.squares = ti.field(ti.f32, ()), ti.field(ti.f32, ())
        self.scatter()

    @ti.kernel
    def scatter(self):
        for i in range(self.count):
            self.anchors[i] = uniform()
            self.state[0][2 * i] = self.anchors[i] + 0.5 * (uniform() + uniform())
            self.state[0][2 * i + 1] = uniform() + uniform()
            self.heat[i] = Vec4(self.state[0][2 * i + 1].norm())

    @ti.func
    def move(self, i: int, half: Template, stiffness: Template) -> float:
        position, velocity = self.state[half][2 * i], self.state[half][2 * i + 1]
        velocity.xyz += (self.anchors[i].xyz - position.xyz) * stiffness * DT
        speed = velocity.xyz.norm()
        self.state[1 - half][2 * i] = position + Vec4(velocity.xyz * DT, 1.0)
        self.state[1 - half][2 * i + 1] = velocity
        self.heat[i] = 0.9 * self.heat[i] + 0.1 * speed
        return speed

    @ti.kernel
    def run(self, steps: Template, stiffness: Template):
        for step in ti.static(range(steps)):
            ti.loop_config(block_dim=256)
            for i in range(self.count):
                self.move(i, step % 2, stiffness)

    @ti.kernel
    def run_with_moments(self, steps: Template):
        for step in ti.static(range(steps)):
            ti.loop_config(block_dim=256)
            for thread in range(self.threads):
                finite, sums = 0, Vec4(3e38, 0.0, 0.0, 0.0)
                for turn in range(turns(thread, self.threads, self.count)):
                    speed = self.move(thread + turn * self.threads, step % 2, STIFFNESS)
                    if speed < 3e38:
                        finite += 1
                        sums = merged(sums, Vec4(speed, speed, speed, speed * speed))
                self.partial_counts[thread], self.partials[thread] = finite, sums
                if thread == 0:
                    self.clear_moments()
            for thread in range(MERGING_THREADS):
                self.merge_partials(thread)

    @ti.func
    def clear_moments(self):
        self.finite[None], self.total[None], self.squares[None] = 0, 0.0, 0.0
        self.least_bits[None], self.greatest_bits[None] = 0x7FFFFFFF, 0

    @ti.func
    def merge_partials(self, thread: int):
        finite, sums = 0, Vec4(3e38, 0.0, 0.0, 0.0)
        for turn in range(turns(thread, MERGING_THREADS, self.threads)):
            finite += self.partial_counts[thread + turn * MERGING_THREADS]
            sums = merged(sums, self.partials[thread + turn * MERGING_THREADS])
        self.finite[None] += finite
        ti.atomic_min(self.least_bits[None], ti.bit_cast(sums.x, ti.i32))
        ti.atomic_max(self.greatest_bits[None], ti.bit_cast(sums.y, ti.i32))
        self.total[None] += sums.z
        self.squares[None] += sums.w


def micros(launch: Callable[[], None], launches: int) -> float:
    ti.sync()
    start = time.perf_counter()
    for _ in range(launches):
        launch()
    ti.sync()
    return (time.perf_counter() - start) * 1e6


def micros_a_step(launch: Callable[[], None]) -> float:
    rounds = [micros(launch, LAUNCHES) for _ in range(1 + ROUNDS)]
    # The first round compiles.
    return statistics.median(rounds[1:]) / (LAUNCHES * STEPS_A_LAUNCH)


def show(work: str, count: int, time_in_micros: float) -> None:
    print(f"{work}\t{count}\t{time_in_micros:.3f}", flush=True)


def time_steps(simulation: Simulation) -> None:
    count = simulation.count
    step = micros_a_step(lambda: simulation.run(STEPS_A_LAUNCH, STIFFNESS))
    if simulation.state[0][2 * count - 2].w != (1 + ROUNDS) * LAUNCHES * STEPS_A_LAUNCH:
        raise SystemExit("the last particle missed a step")
    show("step", count, step)

    moments = micros_a_step(lambda: simulation.run_with_moments(STEPS_A_LAUNCH))
    if simulation.finite[None] != count:
        raise SystemExit(f"{simulation.finite[None]} of {count} speeds were counted")
    show("moments", count, moments)


def time_edits(simulation: Simulation) -> None:
    """A constant is part of the kernel, so each new value compiles one."""
    values = (STIFFNESS + edit / 8 for edit in range(EDITS))
    edits = [micros(lambda: simulation.run(1, next(values)), 1) for _ in range(EDITS)]
    show("edit", simulation.count, statistics.median(edits))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("backend", choices=["cuda", "vulkan", "cpu"])
    parser.add_argument("sizes", type=int, nargs="+")
    args = parser.parse_args()
    # Otherwise Taichi asks its makers' server for updates.
    os.environ["TI_SKIP_VERSION_CHECK"] = "ON"
    for index, count in enumerate(args.sizes):
        ti.init(
            arch=getattr(ti, args.backend),
            enable_fallback=False,
            offline_cache=False,
            log_level=ti.ERROR,
            device_memory_GB=1 + 128 * count / 2**30,
        )
        simulation = Simulation(count)
        time_steps(simulation)
        if index == 0:
            time_edits(simulation)


if __name__ == "__main__":
    main()
