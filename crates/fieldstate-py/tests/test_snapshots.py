import copy
import pickle

import numpy as np
import pytest
from helpers import TESTS, cells, measured

import fieldstate as fs

RECORDING = "fieldProbe(cells.a[i]); fieldStatsRecord(0, cells.a[i]);"
FIRST, SECOND = np.arange(8.0), np.array([10, 20, 30, 40, 50, 60, 70, np.inf])


def snapshots_of(numbers, **tables):
    with fs.Scene(measured(RECORDING, init=numbers, **tables)) as sim:
        sim.step()
        return sim.probes["fieldProbe"], sim.stats[0]


def test_merging_gives_a_new_snapshot_of_all_the_values():
    (probe, stats), (other_probe, other_stats) = snapshots_of(FIRST), snapshots_of(SECOND)
    finite = np.concatenate([FIRST, SECOND[:-1]])
    total, probes = stats.merge(other_stats), probe.merge(other_probe)
    assert (stats.calls, total.calls, total.invalid_count, total.min, total.max) == (8, 16, 1, 0, 70)
    assert [total.mean, total.variance, total.quantile(0.5)] == pytest.approx([finite.mean(), finite.var(), 7])
    assert (total.cdf(7), total.first_non_finite) == (8 / 15, fs.NonFinite(step=0, invocation=7))
    assert (probe.finite_count, probes.finite_count, probes.inf_count, probes.exact_max) == (8, 15, 1, [70])
    assert sorted(probes.samples[:, 0]) == finite.tolist() and probes.quantile(0.5) == 7


def test_what_does_not_belong_together_is_refused():
    (probe, stats), (_, other) = snapshots_of(FIRST), snapshots_of(FIRST, stats={"channels": ["heat"]})
    with pytest.raises(fs.ArgumentError, match='"cell" cannot be merged with channel "heat"'):
        stats.merge(other)
    with pytest.raises(fs.ArgumentError, match="from 0 to 1"):
        stats.quantile(50)
    with pytest.raises(TypeError):
        stats.merge(probe)
    with pytest.raises(fs.ArgumentError, match="not a StatsSnapshot"):
        fs.StatsSnapshot.from_json(probe.to_json())


def test_results_and_errors_pickle_and_a_scene_does_not():
    with fs.Scene("fountain", inspect="emit.comp") as sim:
        sim.step(2)
        for result in [*snapshots_of(SECOND * np.pi), sim.probes, sim.pools, fs.devices()]:
            assert pickle.loads(pickle.dumps(result)) == copy.deepcopy(result) == result
        assert str(pickle.loads(pickle.dumps(sim.lines))) == str(sim.lines)
        with pytest.raises(fs.ArgumentError, match="checkpoint"):
            pickle.dumps(sim)
    with pytest.raises(fs.SceneError) as raised:
        fs.Scene(cells("nowhere;"))
    assert pickle.loads(pickle.dumps(raised.value)).diagnostics == raised.value.diagnostics


def test_the_first_format_of_pickles_still_opens():
    probe, stats, pools, grids, faults = pickle.loads((TESTS / "stored" / "snapshots-1.pickle").read_bytes())
    assert (sorted(probe.samples[:, 0]), stats.name, stats.mean, stats.merge(stats).calls) == (
        FIRST.tolist(),
        "cell",
        3.5,
        16,
    )
    assert (pools["drops"].alive, grids["near"].points, faults[0].kind) == (3, 2, "write")
    assert "drops" in str(pools["drops"])
