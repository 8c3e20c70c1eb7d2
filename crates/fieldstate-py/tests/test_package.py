"""Its stubs, docstrings, command, manual and examples."""

import inspect
import json
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import OWN_COMMAND, PACKAGE, PATIENCE, run_script

import fieldstate as fs


def test_the_stubs_match_the_module():
    checked = subprocess.run(
        [sys.executable, "-m", "mypy.stubtest", "fieldstate._native"], capture_output=True, text=True, check=False
    )
    assert checked.returncode == 0, checked.stdout + checked.stderr


def test_every_public_name_has_a_docstring():
    public = [getattr(fs, name) for name in fs.__all__ if name != "__version__"]
    members = [
        it for owner in public if inspect.isclass(owner) for name, it in vars(owner).items() if not name.startswith("_")
    ]
    assert len(members) > 60 and [it for it in public + members if not it.__doc__] == []


@pytest.mark.parametrize("page", [PACKAGE / "README.md", PACKAGE / "../../docs/python.md"], ids=lambda page: page.name)
def test_the_code_of_the_manual_runs(page):
    blocks = re.findall(r"(?s)```python\n(.*?)```", page.read_text())
    assert blocks and "Warning" not in run_script("\n".join(blocks)).stderr


def test_the_command_has_its_exit_statuses():
    def status(*words):
        return subprocess.run([*OWN_COMMAND, *words], capture_output=True, timeout=PATIENCE, check=False).returncode

    assert [
        status("--version"),
        status("new", "mine"),
        status("check", "mine"),
        status("check", "other"),
        status("--bad"),
    ] == [0, 0, 0, 1, 2]


@pytest.mark.skipif(os.name != "posix", reason="it needs signals")
def test_ctrl_c_lets_the_command_write_its_files():
    words = [*OWN_COMMAND, "run", "--headless", "--json", "--checkpoint", "run.npz"]
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as running:
        assert any(line.startswith("Running") for line in running.stderr)
        running.send_signal(signal.SIGINT)
        report, messages = running.communicate(timeout=PATIENCE)
    assert running.returncode == 0 and "Traceback" not in messages
    with fs.Scene("gpu-state", resume=Path("run.npz")) as sim:
        assert sim.steps == json.loads(report)["steps"]
