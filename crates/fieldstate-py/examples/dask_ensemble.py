"""A Monte Carlo job spread over Dask's workers, one device each.

Brownian particles start in the middle of the interval from -1 to 1, and we ask when they first leave it. Theory says that
the mean of that time is 1. Each run has its own seed, and returns a snapshot of its statistics. Those are merged into one.

    pip install "dask[distributed]"
    python dask_ensemble.py
"""

from __future__ import annotations

import functools
import math
from collections.abc import Iterable

from dask.distributed import Client, Future, LocalCluster, get_worker

import fieldstate as fs

SHADER = """#version 450
layout(local_size_x = 64) in;
layout(push_constant) uniform Step { uint seed, step; } pc;
{% property "fieldRandom" %}
{% property "fieldStats" %}

const float DT = 1.0 / 256.0;
const uint MOST_MOVES = 8192u;
// A path can leave and come back between two moves. Moving the walls in by this much makes up for that.
const float WALL = 1.0 - 0.5826 * sqrt(DT);

void main() {
    uint particle = gl_GlobalInvocationID.x;
    float x = 0.0;
    uint moves = 0u;
    while (abs(x) < WALL && moves < MOST_MOVES) {
        x += sqrt(DT) * fieldRandomNormal(pc.seed, particle, pc.step * MOST_MOVES + moves).x;
        moves++;
    }
    fieldStatsRecord(0, float(moves) * DT);
}
"""
PARTICLES = 4096
SCENE = {
    "params": {"SEED": 0},
    "stats": {"channels": ["exit_time"], "accumulate": True},
    "passes": [{"shader": SHADER, "threads": PARTICLES, "bind": {"seed": "SEED", "step": "step"}}],
}


def best_devices() -> list[fs.Device]:
    """The GPUs, or else a driver that runs on the CPU."""
    usable = [device for device in fs.devices() if device.usable]
    return [device for device in usable if not device.is_cpu] or usable


def run(seed: int, steps: int, device: fs.Device | None = None) -> fs.StatsSnapshot:
    """Its numbers depend on the seed alone, so Dask can run it again if a worker dies."""
    with fs.Scene(SCENE, params={"SEED": seed}, device=device) as sim:
        sim.step(steps)
        return sim.stats[0]


def run_on_worker(seed: int, steps: int) -> fs.StatsSnapshot:
    """A local cluster numbers its workers. On other machines, start them with `--name 0`, `--name 1` and so on."""
    devices = best_devices()
    return run(seed, steps, devices[int(str(get_worker().name)) % len(devices)])


def submit(client: Client, runs: int, steps: int) -> list[Future[fs.StatsSnapshot]]:
    """The seeds are 0, 1, 2 and so on, which give independent streams."""
    return list(client.map(run_on_worker, range(runs), steps=steps))


def merged(snapshots: Iterable[fs.StatsSnapshot]) -> fs.StatsSnapshot:
    """Merging in the order of the seeds makes the answer repeatable."""
    return functools.reduce(fs.StatsSnapshot.merge, snapshots)


def main() -> None:
    # Dask spawns its workers, as a Vulkan driver needs: it does not survive a fork.
    cluster = LocalCluster(n_workers=len(best_devices()), threads_per_worker=1, dashboard_address=None)
    with cluster, Client(cluster) as client:
        total = merged(future.result() for future in submit(client, runs=8, steps=4))
    print(total)
    error = math.sqrt((total.variance or 0) / total.finite_count)
    print(f"The mean time to leave is {total.mean:.4f} ± {error:.4f}, and theory says 1.")


if __name__ == "__main__":
    main()
