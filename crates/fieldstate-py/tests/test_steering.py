import gc
import time
import warnings
from pathlib import Path

import numpy as np
import pytest
from helpers import PATIENCE, cells, measured, shader

import fieldstate as fs

PUSHED = "layout(push_constant) uniform Step { vec2 pair; float gain; uint count; bool on; } pc;"


def test_a_knob_counts_from_the_next_step_even_if_none_is_waited_for():
    knobs = {"pair": [1, 2], "gain": 1.0, "count": 3, "on": True}
    scene = cells("cells.a[i] += pc.gain;", PUSHED, bind={name: name for name in knobs}, knobs=knobs)
    with fs.Scene(scene, {"count": 4, "dt": 0.25}, knobs={"pair": np.array([3, 4])}) as sim:
        assert repr(sim.knobs) == "{'pair': (3.0, 4.0), 'gain': 1.0, 'count': 4, 'on': True}"
        for gain in np.arange(100):
            sim.knobs["gain"] = gain
            sim.step()
        assert (sim.steps, sim.time, sim["cells"][0]) == (100, 25, 4950)
        for name, value in [
            ("count", -1),
            ("pair", 1),
            ("gain", float("nan")),
            ("gain", "1"),
            ("gain", 10**400),
            ("on", 2),
        ]:
            with pytest.raises(fs.ArgumentError, match=name):
                sim.knobs[name] = value
        assert dict(sim.knobs) == {"pair": (3, 4), "gain": 99, "count": 4, "on": True}
        with pytest.raises(TypeError):
            sim.params["dt"] = 1


@pytest.mark.parametrize("repeat", [1, 2])
def test_steps_that_share_a_submission_all_come_before_a_change(repeat):
    body = "cells.a[i] += pc.gain;"
    head = "layout(push_constant) uniform Step { float gain; } pc;"
    with fs.Scene(cells(body, head, bind={"gain": "gain"}, knobs={"gain": 0}, each={"repeat": repeat})) as sim:
        for gain in range(20):
            sim.knobs["gain"] = gain
            for done in range(100):
                assert sim.steps == 100 * gain + done
                sim.step()
        assert sim["cells"][0] == repeat * 100 * sum(range(20))


def test_a_slot_with_an_error_keeps_its_text():
    with fs.Scene(cells("cells.a[i] += rate(vec4(3)).x;", "\n{{ stack.auto.rate }}")) as sim:
        sim.slots["rate"] = "input 2 *"
        sim.step()
        sim.slots["rate"] = fs.Glsl("return vec4(100);")
        with pytest.raises(fs.SceneError, match="nowhere"):
            sim.slots["rate"] = fs.Glsl("return nowhere;")
        sim.slots.update(sim.slots)
        sim.step()
        assert (sim["cells"][0], dict(sim.slots)) == (106, {"rate": "return vec4(100);"})
        with pytest.warns(fs.SceneWarning, match="never"):
            sim.slots["rate"] = "input >unused input"


def test_an_unknown_name_is_a_key_error_with_advice():
    with fs.Scene("gpu-state") as sim:
        for table, name, meant in [
            (sim, "stat", "state"),
            (sim.knobs, "gian", "gain"),
            (sim.slots, "forc", "force"),
            (sim.probes, "p", "fieldProbe"),
        ]:
            with pytest.raises(fs.UnknownNameError, match=f"^there is no.*{meant}"):
                table[name]
        with pytest.raises(KeyError):
            sim["stat"] = [0]
        assert "gian" not in sim.knobs and sim.slots.get("forc") is None


def test_bad_arguments():
    for options, message in [
        ({"params": {"M": 1}}, "no param or knob `M`"),
        ({"races": True, "guard": False}, "guard=False"),
        ({"resume": "missing.npz"}, "missing.npz"),
        ({"device": "no such card"}, "no Vulkan device fits"),
        ({"device": 99}, "no Vulkan device fits"),
        ({"inspect": "pass2.comp"}, "pass1.comp"),
    ]:
        with pytest.raises(fs.Error, match=message):
            fs.Scene(cells(), **options)
    with pytest.raises(fs.Error, match="gpu-state"):
        fs.Scene("gpu-stat")
    with fs.Scene(cells(), device=next(device for device in fs.devices() if device.chosen)) as sim:
        for call in [
            lambda: sim.step(-1),
            sim.picture,
            lambda: sim.record_series(0),
            lambda: sim.record_series(1, [50]),
        ]:
            with pytest.raises(fs.ArgumentError):
                call()
        with pytest.raises(fs.FileError, match="missing"):
            sim.checkpoint("missing/run.npz")
        with pytest.raises(TypeError):
            sim.step(1.5)
        assert sim.steps == 0


def test_a_fault_is_one_warning_at_the_users_line():
    with fs.Scene(cells("cells.a[i + 1u] = 1.0;")) as sim:
        with pytest.warns(fs.FaultWarning, match="pass1.comp:6") as caught:
            sim.step(2)
        sim.step(2)
        assert [(it.filename, it.message.fault) for it in caught] == [(__file__, sim.faults[0])]
        assert (sim.faults[0].kind, sim.faults[0].index, sim.faults[0].length) == ("write", 8, 8)


def test_a_filter_raises_one_fault_and_closing_tells_the_last():
    sim = fs.Scene(cells("cells.a[i + 1u] = 1.0;\ncells.a[i] = cells.a[i + 8u];"))
    with pytest.raises(fs.FaultWarning):
        sim.step(2)
    assert len(sim.faults) == 2
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        sim.reset()
        sim.step()
        del sim
        gc.collect()
    assert sorted(it.message.fault.line for it in caught) == [6, 7]


def test_races_and_prints(capfd):
    printing = cells(
        'cells.a[0] = i;\nif (i == 3u) debugPrintfEXT("three is %u", i);', "\n#extension GL_EXT_debug_printf : enable"
    )
    with fs.Scene(printing, races=True) as sim:
        with pytest.warns(fs.FaultWarning):
            sim.step(1, wait=True)
        assert (sim.faults[0].kind, sim.faults[0].other.line) == ("race", 7)
    assert "three is 3" in capfd.readouterr().err


def test_lines_can_be_inspected_later():
    with fs.Scene(cells("cells.a[i] += float(i);\nfor (int k = 0; k < 3; k++) cells.a[i] += 1.0;")) as sim:
        sim.step(2)
        assert sim.lines == [] and sim.followed == []
        sim.inspect("pass1.comp:6", "pass1.comp:7", follow=2)
        sim.step(300)
        value = sim.lines.at("pass1.comp", 6).values[0]
        assert (value.count, value.min, value.max) == (8, [903], [3017])
        assert sim.lines.at("pass1.comp", 7).loops == [fs.Loop(entered=8, trips=24)]
        assert sim.followed[0].value == [1507] and "cells.a[i] += float(i);" in str(sim.lines)
        sim.inspect()
        sim.step()
        assert sim.lines == []


def test_a_series_stops_and_begins_again():
    with fs.Scene(
        measured("cells.a[i] += 1.0; fieldStatsRecord(0, cells.a[i]); if (i > 8u) fieldProbe(i);", dt=0.5)
    ) as sim:
        sim.step(3)
        sim.record_series(2)
        sim.step(5, wait=False)
        sim.record_series(None)
        sim.step(4)
        series = sim.series
        assert [series[name].tolist() for name in ["steps", "time", "cell.mean"]] == [[4, 6, 8], [2, 3, 4], [4, 6, 8]]
        assert np.isnan(series["fieldProbe.mean"]).all()
        sim.record_series()
        sim.step(2)
        sim.reset()
        sim.step()
        assert sim.series["cell.max"].tolist() == [sim.stats["cell"].max] == [1]


def test_a_reset_leaves_no_figure_of_the_old_run():
    with fs.Scene("fountain") as sim:
        fresh = sim.probes, sim.pools
        sim.step(5)
        assert sim.probes["fieldProbe"].finite_count > 0
        sim.reset()
        assert (sim.probes, sim.pools) == fresh
        with pytest.raises(fs.ArgumentError, match="is a pool"):
            sim["drops"] = [0]
        with pytest.raises(fs.ArgumentError, match="PNG"):
            sim.picture().save("picture.jpg")
        with pytest.raises(AttributeError):
            sim.flow = 1


def step_until(sim, has_happened):
    deadline = time.monotonic() + PATIENCE
    while not has_happened() and time.monotonic() < deadline:
        sim.step(2)


def test_a_broken_save_is_a_warning_and_the_old_shader_runs_on():
    Path("sim.comp").write_text(shader("cells.a[i] += 1.0;"))
    with fs.Scene(cells(each={"shader": "sim.comp"})) as sim:
        Path("sim.comp").write_text(shader("cells.a[i] += nowhere;"))
        with pytest.warns(fs.SceneWarning, match="nowhere") as caught:
            step_until(sim, lambda: caught.list)
        assert sim["cells"][0] == sim.steps
