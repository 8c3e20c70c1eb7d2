import nbclient
import nbformat
import pytest
from helpers import PACKAGE, PATIENCE, cells, measured

import fieldstate as fs
from fieldstate import _progress

# Steps take long enough for a bar only on some devices.
SLOW_RUN = """
fs._progress.SHOW_AFTER = 0
sim.step(20_000)
"""


def test_the_tour_runs_and_everything_shows_itself():
    notebook = nbformat.read(PACKAGE / "examples" / "tour.ipynb", as_version=4)
    notebook.cells.append(nbformat.v4.new_code_cell("sim = fs.Scene(scene)" + SLOW_RUN))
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
    assert [
        ('<progress value="1.0000"' in it.data["text/html"], "20,000 of 20,000" in it.data["text/plain"]) for it in bar
    ] == [(True, True)]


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


def test_a_log_gets_a_bar_only_if_it_asks(capfd, monkeypatch):
    monkeypatch.setattr(_progress, "SHOW_AFTER", 0)
    with fs.Scene(cells()) as sim:
        sim.step(20_000)
        assert capfd.readouterr().err == ""
        sim.step(20_000, progress=True)
        assert "[####################] 20,000 of 20,000 steps" in capfd.readouterr().err
