"""The density job in NVIDIA Warp: each step builds a HashGrid and sums a weight over neighbours.

Prints the work, the size and the median wall microseconds a step: the faster of plain launches and
a graph.
"""

import argparse
import math
import statistics
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import warp as wp  # type: ignore

# Warp reads annotations as it compiles, and its array types are values.
Points: Any = wp.array(dtype=wp.vec3)
Floats: Any = wp.array(dtype=float)

NEIGHBOURS = 32
ROUNDS = 7
MOST_STEPS = 20
POINTS_A_ROUND = 1 << 26


@wp.kernel(enable_backward=False)
def sum_density(grid: wp.uint64, points: Points, radius: float, densities: Floats) -> None:
    index = wp.hash_grid_point_id(grid, wp.tid())
    own = points[index]
    inverse_radius2 = 1.0 / (radius * radius)
    density = wp.float32(0.0)
    for other in wp.hash_grid_query(grid, own, radius):
        weight = wp.max(1.0 - wp.length_sq(points[other] - own) * inverse_radius2, 0.0)
        density += weight * weight * weight
    densities[index] = density


def median_seconds(launch: Callable[[], object]) -> float:
    rounds = []
    for _ in range(ROUNDS):
        wp.synchronize()
        start = time.perf_counter()
        launch()
        wp.synchronize()
        rounds.append(time.perf_counter() - start)
    return statistics.median(rounds)


def micros_a_step(step: Callable[[], object], count: int) -> float:
    steps = max(1, min(POINTS_A_ROUND // count, MOST_STEPS))

    def all_steps() -> None:
        for _ in range(steps):
            step()

    step()
    plain = median_seconds(all_steps)
    with wp.ScopedCapture() as capture:
        all_steps()
    in_graph = median_seconds(lambda: wp.capture_launch(capture.graph))
    return min(plain, in_graph) / steps * 1e6


def measure(count: int, share: float) -> dict[str, float]:
    """The points fill a cube that is this share of the unit cube."""
    radius = (NEIGHBOURS / (count * 4 / 3 * math.pi)) ** (1 / 3)
    reach = share ** (1 / 3)
    cloud = np.random.default_rng(1).random((count, 3), dtype=np.float32) * reach
    side = int(1 / radius) + 1
    grid = wp.HashGrid(side, side, side)
    points, densities = wp.array(cloud, dtype=wp.vec3), wp.zeros(count, dtype=float)

    def build() -> None:
        grid.build(points, radius)

    def whole() -> None:
        build()
        wp.launch(sum_density, count, [grid.id, points, radius, densities])

    times = {"build": micros_a_step(build, count), "whole": micros_a_step(whole, count)}
    closeness = 1 - ((cloud - cloud[0]) ** 2).sum(axis=1) / radius**2
    found, wanted = densities.numpy()[0], (np.maximum(closeness, 0) ** 3).sum()
    if not math.isclose(found, wanted, rel_tol=1e-3):
        raise SystemExit(f"the first density is {found}, not {wanted}")
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", type=int, nargs="+")
    sizes = parser.parse_args().sizes
    wp.set_device("cuda")
    for count in sizes:
        filled, clumped = measure(count, 1.0), measure(count, 0.1)
        for work, micros in [
            ("build", filled["build"]),
            ("density job", filled["whole"]),
            ("density job in a tenth", clumped["whole"]),
        ]:
            print(f"{work}\t{count}\t{micros:.2f}", flush=True)


if __name__ == "__main__":
    main()
