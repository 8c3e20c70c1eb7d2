"""Whole jobs in NVIDIA Warp, unchecked and in its two checked modes: the dam break and the spring step.

The dam break is the method of `shaders/scenes/dam-break`, less its mouse, dye and probes. This prints the work, the size
and the wall microseconds a step. Unchecked, that is the faster of plain launches and a graph.
"""

import argparse
import math
import os
import subprocess
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import warp as wp  # type: ignore

# A mode is fixed when the kernels are declared, so each has a process of its own.
MODE_VARIABLE = "WARP_PEER_MODE"
MODE = os.environ.get(MODE_VARIABLE, "")
wp.config.mode = "debug" if MODE == "debug mode" else "release"
wp.config.verify_fp = MODE == "verify_fp"
wp.config.enable_backward = False

# Warp reads annotations as it compiles, and its array types are values.
Floats: Any = wp.array(dtype=float)
Vec2s: Any = wp.array(dtype=wp.vec2)
Vec3s: Any = wp.array(dtype=wp.vec3)
Vec4s: Any = wp.array(dtype=wp.vec4)

DAM_BREAK_STEPS = 200
SUBSTEPS = 12
COLUMN_WIDTH, COLUMN_HEIGHT = 1.1, 1.2
TANK_WIDTH, TANK_HEIGHT = 3.2, 1.8
GRAVITY = 9.81
SOUND = 12 * math.sqrt(GRAVITY * COLUMN_HEIGHT)
COURANT, VISCOSITY, DIFFUSION, THINNEST = 0.3, 0.03, 0.1, 0.5
VIEWS = 4


@wp.func
def slope_at(distance2: float, spacing: float) -> float:
    radius2 = 9.0 * spacing * spacing
    rest = 1.0 - wp.sqrt(distance2 / radius2)
    return spacing * spacing * 140.0 / (wp.pi * radius2 * radius2) * rest * rest * rest


@wp.func
def pressure_of(density: float) -> float:
    return SOUND * SOUND * wp.max(density - 1.0, 0.0)


@wp.func
def to_walls(position: wp.vec3, view: int) -> wp.vec3:
    """From a position to the walls that mirror it in this view."""
    x = wp.where(position[0] < 0.5 * TANK_WIDTH, 0.0, TANK_WIDTH) - position[0]
    y = wp.where(position[1] < 0.5 * TANK_HEIGHT, 0.0, TANK_HEIGHT) - position[1]
    return wp.vec3(float(view % 2) * x, float(view // 2) * y, 0.0)


@wp.func
def flip_of(view: int) -> wp.vec2:
    return wp.vec2(1.0 - 2.0 * float(view % 2), 1.0 - 2.0 * float(view // 2))


@wp.kernel
def kick(
    grid: wp.uint64, spacing: float, fastest: Floats, points: Vec3s, velocities: Vec2s, densities: Floats, kicked: Vec2s
) -> None:
    i = wp.hash_grid_point_id(grid, wp.tid())
    position, velocity, density = points[i], velocities[i], densities[i]
    radius = 3.0 * spacing
    thickness = VISCOSITY * SOUND * 0.5 * radius
    acceleration = wp.vec2(0.0, -GRAVITY)
    # Warp would unroll a loop over a range, and so repeat the query four times.
    view = wp.int32(0)
    while view < VIEWS:
        to_wall, flip = to_walls(position, view), flip_of(view)
        if wp.length(to_wall) < radius:
            origin = position + 2.0 * to_wall
            for j in wp.hash_grid_query(grid, origin, radius):
                other = points[j]
                distance2 = wp.length_sq(other - origin)
                if distance2 < radius * radius:
                    offset = wp.cw_mul(flip, wp.vec2(other[0] - origin[0], other[1] - origin[1]))
                    depth = other[1] - (position[1] + offset[1])
                    pressures = pressure_of(density) + wp.max(pressure_of(densities[j]) + GRAVITY * depth, 0.0)
                    relative = wp.cw_mul(flip, velocities[j]) - velocity
                    parting = wp.dot(relative, offset) / (distance2 + 0.01 * spacing * spacing)
                    push = (pressures - thickness * parting) / (density * densities[j])
                    acceleration -= push * slope_at(distance2, spacing) * offset
        view += 1
    kicked[i] = velocity + COURANT * radius / (SOUND + fastest[0]) * acceleration


@wp.kernel
def drift(
    grid: wp.uint64,
    spacing: float,
    fastest: Floats,
    points: Vec3s,
    densities: Floats,
    kicked: Vec2s,
    next_fastest: Floats,
    next_points: Vec3s,
    next_densities: Floats,
    velocities: Vec2s,
    spins: Floats,
) -> None:
    i = wp.hash_grid_point_id(grid, wp.tid())
    position, velocity, density = points[i], kicked[i], densities[i]
    radius = 3.0 * spacing
    compression, unevenness, spin = wp.float32(0.0), wp.float32(0.0), wp.float32(0.0)
    view = wp.int32(0)
    while view < VIEWS:
        to_wall, flip = to_walls(position, view), flip_of(view)
        if wp.length(to_wall) < radius:
            origin = position + 2.0 * to_wall
            for j in wp.hash_grid_query(grid, origin, radius):
                other = points[j]
                distance2 = wp.length_sq(other - origin)
                if distance2 < radius * radius:
                    slope = slope_at(distance2, spacing)
                    offset = wp.cw_mul(flip, wp.vec2(other[0] - origin[0], other[1] - origin[1]))
                    relative = wp.cw_mul(flip, kicked[j]) - velocity
                    compression -= slope * wp.dot(relative, offset)
                    spin += slope * (offset[0] * relative[1] - offset[1] * relative[0])
                    rise = other[1] - position[1]
                    unevenness += slope * (densities[j] - density + GRAVITY / (SOUND * SOUND) * rise)
        view += 1
    dt = COURANT * radius / (SOUND + fastest[0])
    next_densities[i] = wp.max(density + dt * (compression + DIFFUSION * SOUND * radius * unevenness), THINNEST)
    spins[i] = spin

    gap = 0.1 * spacing
    wanted = wp.vec2(position[0], position[1]) + dt * velocity
    x, y = wp.clamp(wanted[0], gap, TANK_WIDTH - gap), wp.clamp(wanted[1], gap, TANK_HEIGHT - gap)
    free = wp.vec2(wp.where(x == wanted[0], velocity[0], 0.0), wp.where(y == wanted[1], velocity[1], 0.0))
    next_points[i] = wp.vec3(x, y, 0.0)
    velocities[i] = free
    if wp.length(free) > next_fastest[0]:
        wp.atomic_max(next_fastest, 0, wp.length(free))


@wp.kernel
def spring(state: Vec4s, previous: Vec4s, anchors: Vec4s, heat: Vec4s) -> None:
    i = wp.tid()
    position = previous[2 * i]
    velocity = previous[2 * i + 1] + (anchors[i] - position) * (4.0 / 60.0)
    state[2 * i] = position + velocity / 60.0
    state[2 * i + 1] = velocity
    heat[i] = wp.lerp(heat[i], wp.vec4(wp.length(velocity)), 0.1)


def micros_a_call(launch: Callable[[], None], calls: int, in_graph: bool) -> float:
    """Makes this many calls, and times all but the first."""
    launch()
    repeat = launch
    if in_graph:
        with wp.ScopedCapture() as capture:
            launch()

        def repeat() -> None:
            wp.capture_launch(capture.graph)

    wp.synchronize()
    start = time.perf_counter()
    for _ in range(calls - 1):
        repeat()
    wp.synchronize()
    return (time.perf_counter() - start) / (calls - 1) * 1e6


def dam_break(count: int, steps: int, in_graph: bool) -> tuple[float, float]:
    """The time of a step, and the water's mean speed at the end."""
    columns = math.ceil(math.sqrt(count * COLUMN_WIDTH / COLUMN_HEIGHT))
    spacing = COLUMN_WIDTH / columns
    rows, places = np.divmod(np.arange(count), columns)
    start = spacing * np.stack([places + 0.5, rows + 0.5, np.zeros(count)], axis=1)
    pressed = 1 + GRAVITY * np.maximum(spacing * count / columns - start[:, 1], 0) / SOUND**2
    halves = [(wp.zeros(1, float), wp.array(start, dtype=wp.vec3), wp.array(pressed, dtype=float)) for _ in range(2)]
    velocities, kicked, spins = wp.zeros(count, wp.vec2), wp.zeros(count, wp.vec2), wp.zeros(count, float)
    radius = 3 * spacing
    grid = wp.HashGrid(int(TANK_WIDTH / radius) + 3, int(TANK_HEIGHT / radius) + 3, 1)

    def step() -> None:
        for substep in range(SUBSTEPS):
            (fastest, points, densities), written = halves[substep % 2], halves[1 - substep % 2]
            grid.build(points, radius)
            written[0].zero_()
            common = [grid.id, spacing, fastest, points]
            wp.launch(kick, count, [*common, velocities, densities, kicked])
            wp.launch(drift, count, [*common, densities, kicked, *written, velocities, spins])

    micros = micros_a_call(step, steps, in_graph)
    return micros, float(np.linalg.norm(velocities.numpy(), axis=1).mean(dtype=np.float64))


def spring_step(count: int, calls: int, in_graph: bool) -> float:
    steps_a_call = 10
    halves, heat = [wp.zeros(2 * count, wp.vec4) for _ in range(2)], wp.zeros(count, wp.vec4)
    anchors = wp.array(np.random.default_rng(1).random((count, 4), dtype=np.float32), dtype=wp.vec4)

    def steps() -> None:
        for step in range(steps_a_call):
            wp.launch(spring, count, [halves[1 - step % 2], halves[step % 2], anchors, heat])

    micros = micros_a_call(steps, calls, in_graph) / steps_a_call
    if not heat[-1:].numpy().all():
        raise SystemExit("the last particle did not move")
    return micros


def report(work: str, count: int, value: float) -> None:
    print(f"{work}\t{count}\t{value:.2f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", type=int, nargs="+", help="of the spring step; the dam break takes the first")
    sizes = parser.parse_args().sizes
    if MODE:
        report(f"dam break, {MODE}", sizes[0], dam_break(sizes[0], 3, in_graph=False)[0])
        for count in sizes:
            report(f"spring step, {MODE}", count, spring_step(count, 4, in_graph=False))
        return
    micros, mean_speed = min(dam_break(sizes[0], DAM_BREAK_STEPS, in_graph) for in_graph in (False, True))
    report("dam break", sizes[0], micros)
    report("the water's mean speed at the end", sizes[0], 1e3 * mean_speed)
    for count in sizes:
        report("spring step", count, min(spring_step(count, 50, in_graph) for in_graph in (False, True)))
    for mode in ("verify_fp", "debug mode"):
        subprocess.run([sys.executable, *sys.argv], env=os.environ | {MODE_VARIABLE: mode}, check=True)


if __name__ == "__main__":
    wp.set_device("cuda")
    main()
