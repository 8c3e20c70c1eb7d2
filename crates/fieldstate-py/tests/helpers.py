import json
import os
import subprocess
import sys
import textwrap
from pathlib import Path

import fieldstate as fs

TESTS = Path(__file__).resolve().parent
PACKAGE = TESTS.parent
OWN_COMMAND = [sys.executable, "-m", "fieldstate"]
# Cargo's build of the command, where there is one to compare with.
COMMAND = [os.environ["FIELDSTATE_BINARY"]] if "FIELDSTATE_BINARY" in os.environ else OWN_COMMAND
# In seconds. It is there so that a hang ends, and says nothing of speed.
PATIENCE = 500


def run_command(*words):
    """The JSON of a headless run."""
    words = [*COMMAND, "run", "--headless", "--json", *map(str, words)]
    ended = subprocess.run(words, capture_output=True, text=True, timeout=PATIENCE, check=False)
    assert ended.returncode == 0 and "Vulkan validation" not in ended.stderr, ended.stderr
    return json.loads(ended.stdout)


def run_script(code, **variables):
    """What a program prints in an interpreter of its own, which must end well."""
    Path("script.py").write_text(f"import sys; sys.path.append({str(TESTS)!r})\n{textwrap.dedent(code)}")
    environment = {**os.environ, **variables}
    ended = subprocess.run(
        [sys.executable, "script.py"], env=environment, capture_output=True, text=True, timeout=PATIENCE, check=False
    )
    assert ended.returncode == 0 and "Vulkan validation" not in ended.stderr, ended.stderr
    return ended


def shader(body, head=""):
    """Its body begins on line 6 of a shader without a head."""
    return f"""#version 450
layout(local_size_x = 4) in;
layout(binding = 0) buffer Cells {{ float a[]; }} cells; {head}
void main() {{
uint i = gl_GlobalInvocationID.x;
{body}
}}
"""


def cells(body="cells.a[i] += 1.0;", head="", *, bind=None, init=None, each=None, **tables):
    """A scene with eight floats, which count the steps by default. `each` has more keys for its pass."""
    buffer = {"type": "float", "count": 8} | ({} if init is None else {"init": init})
    one_pass = {"shader": shader(body, head), "threads": 8, "bind": {"cells": "cells", **(bind or {})}, **(each or {})}
    return {"buffers": {"cells": buffer}, "passes": [one_pass], **tables}


def measured(body, **tables):
    """The same with a probe and statistics."""
    head = '\n{% property "fieldProbe" %}\n{% property "fieldStats" %}'
    return cells(body, head, **{"probes": {"fieldProbe": {}}, "stats": {"channels": ["cell"]}, **tables})


def is_on_a_cpu():
    return next(device.is_cpu for device in fs.devices() if device.chosen)
