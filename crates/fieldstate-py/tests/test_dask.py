import importlib
import math
import time

import psutil
from dask.distributed import Client, LocalCluster
from helpers import PACKAGE, PATIENCE

RUNS, STEPS = 8, 3


def test_an_ensemble_outlives_a_killed_worker(monkeypatch):
    monkeypatch.syspath_prepend(PACKAGE / "examples")
    example = importlib.import_module("dask_ensemble")
    cluster = LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)
    with cluster, Client(cluster) as client:
        processes = {nanny.worker_address: psutil.Process(nanny.pid) for nanny in cluster.workers.values()}
        futures = example.submit(client, RUNS, STEPS)
        # The victim holds a result, and is in the middle of another run.
        deadline, midway = time.monotonic() + PATIENCE, []
        while not midway and time.monotonic() < deadline:
            held, running = client.has_what(), client.processing()
            midway = [worker for worker in processes if held.get(worker) and running.get(worker)]
        processes[midway[0]].kill()
        while midway[0] in client.nthreads():
            assert time.monotonic() < deadline
        snapshots = [future.result(PATIENCE) for future in futures]

    total, serial = example.merged(snapshots), example.merged(example.run(seed, STEPS) for seed in range(RUNS))
    assert total == serial and total.finite_count == RUNS * STEPS * example.PARTICLES
    assert len({snapshot.mean for snapshot in snapshots}) == RUNS
    # The time has a mean of 1, a variance of 2/3 and a median of 0.7575.
    assert abs(total.mean - 1) < 4 * math.sqrt(2 / 3 / total.finite_count)
    assert abs(total.variance - 2 / 3) < 0.03 and abs(total.cdf(0.7575) - 0.5) < 0.015
