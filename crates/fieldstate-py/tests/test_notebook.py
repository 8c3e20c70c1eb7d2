import inspect
import time

import nbclient
import nbformat
import pytest
from helpers import PACKAGE, PATIENCE, cells, measured

import fieldstate as fs


def steps_of_a_long_run(sim):
    """How many last long enough for a bar, on this device."""
    count, started = 500, time.monotonic()
    while time.monotonic() - started < 1:
        count, started = 2 * count, time.monotonic()
        sim.step(count, progress=False)
    return 2 * count


def test_the_tour_runs_and_everything_shows_itself():
    notebook = nbformat.read(PACKAGE / "examples" / "tour.ipynb", as_version=4)
    long_run = "import time\nsim = fs.Scene(scene)\nsim.step(steps_of_a_long_run(sim))"
    notebook.cells.append(nbformat.v4.new_code_cell(inspect.getsource(steps_of_a_long_run) + long_run))
    nbclient.execute(notebook, timeout=PATIENCE, extra_arguments=["--HistoryManager.enabled=False"])
    _, scene, probe, picture, faulty, lines, mended, merged, bar = [
        it.outputs for it in notebook.cells if it.cell_type == "code"
    ]

    assert all(
        part in scene[-1].data["text/html"] for part in ["data:image/png", "after 600 steps", "fieldProbe", "40,000"]
    )
    assert "step 719" in probe[-1].data["text/html"] and picture[-1].data["image/png"]
    assert "FaultWarning: pass1.comp:10" in "".join(output.get("text", "") for output in faulty)
    assert all(part in lines[-1].data["text/html"] for part in ["float energy", "<svg", "fault: write"])
    assert mended[-1].data["text/plain"].startswith("([],") and "3,000" in merged[-1].data["text/html"]
    assert len(bar) == 1 and '<progress value="1.0000"' in bar[0].data["text/html"]


def test_users_text_stays_text():
    scene = measured(
        "fieldProbe(i); fieldStatsRecord(0, cells.a[i + 8u]); // <script>",
        knobs={"<script>": 1},
        stats={"channels": ["<script>"]},
    )
    with fs.Scene(scene, inspect="pass1.comp") as sim:
        with pytest.warns(fs.FaultWarning):
            sim.step(2)
        for shown in [sim, sim.stats, sim.lines]:
            assert "&lt;script&gt;" in shown._repr_html_() and "<script" not in shown._repr_html_()
    assert sim._repr_html_() is None and "closed" in repr(sim)


def test_a_log_gets_a_bar_only_if_it_asks(capfd):
    with fs.Scene(cells()) as sim:
        count = steps_of_a_long_run(sim)
        sim.step(count)
        assert capfd.readouterr().err == ""
        sim.step(count, progress=True)
        assert f"[####################] {count:,} of {count:,} steps" in capfd.readouterr().err
