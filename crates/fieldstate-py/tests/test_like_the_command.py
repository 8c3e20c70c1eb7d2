"""The results equal the command's, bit for bit."""

import csv
import dataclasses
from pathlib import Path

import numpy as np
import pytest
from helpers import run_command, shader

import fieldstate as fs

# Those whose steps have no atomics that decide an order.
REPEATABLE = {"gpu-state": {}, "orbits": {}, "ising": {"N": 32}, "cavity": {"N": 16}, "flock": {"N": 500}}
PROBE_COUNTS = [
    "dimensions",
    "invocation_count",
    "accepted_count",
    "finite_count",
    "nan_count",
    "inf_count",
    "non_zero_count",
]
STATS_FIGURES = [
    "name",
    "calls",
    "finite_count",
    "invalid_count",
    "min",
    "max",
    "mean",
    "variance",
    "sum",
    "kept_count",
    "draw_error",
]


def assert_same_instruments(sim, report):
    assert (sim.steps, sim.device, sim.params) == (report["steps"], report["device"], report["params"])
    assert {name: np.array(value).tolist() for name, value in sim.knobs.items()} == report["knobs"]
    assert sim.probes.keys() == report["probes"].keys()
    for name, probe in sim.probes.items():
        keys = [*PROBE_COUNTS, "exact_min", "exact_max"]
        assert [getattr(probe, key) for key in keys] == [report["probes"][name][key] for key in keys]
    for channel, expected in zip(sim.stats, report["stats"], strict=True):
        assert [getattr(channel, key) for key in STATS_FIGURES] == [expected[key] for key in STATS_FIGURES]
        assert [channel.quantile(0.25)] == expected["quantiles"]
        assert [list(pair) for pair in channel.centroids] == expected["centroids"]
    for kind in ["pools", "neighbours"]:
        assert getattr(sim, kind).keys() == report[kind].keys()
        for name, expected in report[kind].items():
            assert {key: getattr(getattr(sim, kind)[name], key) for key in expected} == expected


@pytest.mark.parametrize("name", REPEATABLE)
def test_a_built_in_scene_in_steps_of_any_size(name):
    with fs.Scene(name, REPEATABLE[name]) as sim:
        for count in [1, 1, 0, 7, 1]:
            sim.step(count)
            assert "img" in sim._repr_html_()
        saves = [f"--save={array}={array}.npy" for array in sim]
        settings = [f"--set={param}={value}" for param, value in REPEATABLE[name].items()]
        report = run_command(name, "--steps=10", "--quantiles=0.25", "--png=picture.png", *saves, *settings)
        assert_same_instruments(sim, report)
        for array in sim:
            ours, theirs = sim[array], np.load(f"{array}.npy")
            assert (ours.dtype, ours.shape, ours.tobytes()) == (theirs.dtype, theirs.shape, theirs.tobytes())
        assert sim.picture().to_png() == Path("picture.png").read_bytes()


def test_a_pool():
    with fs.Scene("fountain") as sim:
        sim.step(5)
        assert_same_instruments(sim, run_command("fountain", "--steps=5"))
        assert len(set(sim["drops"])) == sim.pools["drops"].alive > 0


def test_checkpoints_go_both_ways_with_knobs_and_slots():
    run_command("gpu-state", "--steps=3", "--set=gain=2", "--checkpoint=first.npz")
    with fs.Scene("gpu-state", resume="first.npz") as sim:
        assert (sim.steps, sim.knobs["gain"]) == (3, 2)
        sim.slots["force"] = "input 0.9 *"
        sim.step(2)
        sim.checkpoint(Path("second.npz"))
        sim.step(4)
        report = run_command("gpu-state", "--steps=4", "--resume=second.npz", "--save=state=state.npy")
        assert_same_instruments(sim, report)
        assert sim["state"].tobytes() == np.load("state.npy").tobytes()


def write_scene(body, tables="", head=""):
    Path("sim.comp").write_text(shader(body, head))
    Path("scene.toml").write_text(
        f'buffers.cells = {{ type = "float", count = 8 }}\n{tables}\n'
        '[[passes]]\nshader = "sim.comp"\nthreads = 8\nbind = { cells = "cells" }\n'
    )


def test_a_series():
    head = '\n{% property "fieldProbe" %}\n{% property "fieldStats" %}'
    body = "cells.a[i] += sqrt(i); fieldProbe(vec2(cells.a[i], i)); fieldStatsRecord(0, cells.a[i]);"
    write_scene(body, "[probes.fieldProbe]\n[stats]", head)
    run_command(".", "--steps=700", "--every=3", "--quantiles=0.9", "--series=rows.csv")
    with open("rows.csv") as file:
        rows = list(csv.DictReader(file))
    with fs.Scene(".") as sim:
        sim.record_series(3, [0.9])
        for count in [1] * 20 + [680]:
            sim.step(count)
        series = sim.series
    assert list(series) == list(rows[0]) and len(rows) == 233
    for name, column in series.items():
        np.testing.assert_array_equal(column, [float(row[name] or "nan") for row in rows])


def test_a_probe_that_only_a_draw_feeds():
    Path("all.frag").write_text(
        '#version 450\n{% property "fieldProbe" %}\n{% property "fieldStats" %}\nlayout(location = 0) out vec4 colour;\n'
        "void main() { colour = vec4(1); fieldProbe(gl_FragCoord.x); fieldStatsRecord(0, gl_FragCoord.y); }"
    )
    Path("scene.toml").write_text(
        'picture.size = [8, 4]\nstats.accumulate = true\n[probes.fieldProbe]\n[[draws]]\nfragment = "all.frag"'
    )
    with fs.Scene("scene.toml") as sim:
        sim.step(2)
        sim.picture()
        assert_same_instruments(sim, run_command(".", "--steps=2", "--quantiles=0.25"))
        assert sim.stats[0].calls == 2 * 32
        sim.record_series(2)
        sim.step(5)
        assert sim.series["fieldProbe.count"].tolist() == [32, 32]
        assert [sim.stats[0].calls, sim.stats[0].calls] == [7 * 32, 7 * 32]


def test_faults_and_inspected_lines():
    write_scene("float root = sqrt(float(i) - 2.0);\nif (i > 4u) root *= 2.0;\ncells.a[i + 1u] = root;")
    options = ["--origins", "--inspect=sim.comp", "--follow=5", "--probe=sim.comp:6", "--capture=sim.comp:7=root.npy"]
    report = run_command(".", "--steps=2", *options)
    with fs.Scene(".", origins=True, inspect="sim.comp", follow=5, probe="sim.comp:6", capture=["sim.comp:7"]) as sim:
        with pytest.warns(fs.FaultWarning):
            sim.step(2)
        assert_same_instruments(sim, report)
        faults = [{key: it for key, it in dataclasses.asdict(fault).items() if it is not None} for fault in sim.faults]
        assert all("sim.comp:8" in fault.pop("message") for fault in faults)
        assert faults == report["faults"] and len(faults) == 2
        np.testing.assert_array_equal(sim.captures["sim.comp:7"], np.load("root.npy"), strict=True)
        assert [[it.line, it.name, it.value] for it in sim.followed] == [
            [it["line"], it["name"], it["value"]] for it in report["followed"]
        ]
        for line, expected in zip(sim.lines, report["lines"], strict=True):
            assert (line.file, line.line, line.runs, line.step) == (
                expected["file"],
                expected["line"],
                expected["runs"],
                1,
            )
            for value, wanted in zip(line.values, expected["values"], strict=True):
                assert sorted(value.samples.tolist()) == sorted(wanted.pop("samples"))
                assert {key: getattr(value, key) for key in wanted} == wanted
        assert sim.lines.at("sim.comp", 7).branches == [fs.Branch(reached=8, taken=3)]
