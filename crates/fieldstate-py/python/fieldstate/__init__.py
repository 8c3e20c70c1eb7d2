"""Run, steer and inspect a GPU simulation from a script or a notebook.

    import fieldstate as fs

    with fs.Scene("gpu-state") as sim:
        sim.slots["force"] = "input 3 * curl3"
        sim.step(100)
        print(sim.probes["fieldProbe"])
        state = sim["state"]

`help(fs.Scene)` goes on from here.
"""

# Nothing here imports NumPy before it is needed, so that the command starts quickly.
from ._controls import Glsl, Knobs, Slots
from ._errors import (
    ArgumentError,
    ClosedError,
    DeviceError,
    Error,
    FaultWarning,
    FileError,
    ForkError,
    ResumeError,
    SceneError,
    SceneWarning,
    UnknownNameError,
)
from ._native import (
    Picture,
    ProbeSnapshot,
    StatsSnapshot,
    __version__,
    built_in_names,
    devices,
)
from ._records import (
    Branch,
    Device,
    Diagnostic,
    Fault,
    Followed,
    GridSnapshot,
    Line,
    Lines,
    Loop,
    NonFinite,
    Origin,
    PoolSnapshot,
    Rival,
    Value,
)
from ._scene import Scene

__all__ = [
    "ArgumentError",
    "Branch",
    "ClosedError",
    "Device",
    "DeviceError",
    "Diagnostic",
    "Error",
    "Fault",
    "FaultWarning",
    "FileError",
    "Followed",
    "ForkError",
    "Glsl",
    "GridSnapshot",
    "Knobs",
    "Line",
    "Lines",
    "Loop",
    "NonFinite",
    "Origin",
    "Picture",
    "PoolSnapshot",
    "ProbeSnapshot",
    "ResumeError",
    "Rival",
    "Scene",
    "SceneError",
    "SceneWarning",
    "Slots",
    "StatsSnapshot",
    "UnknownNameError",
    "Value",
    "__version__",
    "built_in_names",
    "devices",
]

# Tracebacks and pickles then have the public names, which stay the same from release to release.
for _public in map(globals().get, __all__):
    if isinstance(_public, type) and _public.__module__ != __name__:
        _public.__module__ = __name__
