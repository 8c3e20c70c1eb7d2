"""A dict as a scene file, with the shaders and the arrays that stand in it as files beside that."""

from __future__ import annotations

import itertools
import os
import re
from collections.abc import Mapping

from . import _native
from ._arrays import npy_bytes
from ._controls import Glsl
from ._errors import ArgumentError

# The keys that take a shader, and the ending of its name if it is GLSL.
STAGES = {"shader": "comp", "vertex": "vert", "fragment": "frag"}
WGSL_ENTRY = re.compile(r"@(compute|vertex|fragment)\b[^{};]*\bfn\s")


def is_code(value: object) -> bool:
    """No file's name has a brace or a line break, and no shader does without."""
    return isinstance(value, str) and ("{" in value or "\n" in value)


def is_array(value: object) -> bool:
    """It may also be a tensor or a data frame."""
    return hasattr(value, "__array__") and not isinstance(value, str)


class DictScene:
    """`text` is the scene file. `texts` and `arrays` are the files in memory, by name."""

    def __init__(self, scene: Mapping[str, object], files: Mapping[str, object]) -> None:
        self.texts: dict[str, str] = {}
        self.arrays: dict[str, bytes] = {}
        for name, contents in files.items():
            if isinstance(contents, str):
                self.texts[name] = contents
            else:
                self.arrays[name] = npy_bytes(contents, f"files[{name!r}] is neither text nor an array")
        self._numbers = {"pass": itertools.count(1), "draw": itertools.count(1)}
        try:
            tables = {key: self._table(key, value) for key, value in scene.items()}
            self.text = _native.scene_text(self._plain(tables, "scene"))
        except RecursionError:
            raise ArgumentError("the dict is not a scene: it holds itself, or is nested too deeply") from None

    def _table(self, key: str, value: object) -> object:
        if key in ("buffers", "images") and isinstance(value, Mapping):
            return {name: self._stored(name, spec) for name, spec in value.items()}
        if key in ("passes", "draws"):
            return self._programs(value, "pass" if key == "passes" else "draw")
        return value

    def _stored(self, name: str, spec: object) -> object:
        if not isinstance(spec, Mapping) or not is_array(spec.get("init")):
            return spec
        file = self._unused_name(name, "npy")
        self.arrays[file] = npy_bytes(spec["init"], f"the `init` of `{name}` cannot be used")
        return {**spec, "init": file}

    def _programs(self, programs: object, kind: str) -> object:
        if isinstance(programs, (list, tuple)):
            return [self._programs(program, kind) for program in programs]
        if not isinstance(programs, Mapping):
            return programs
        if "passes" in programs:
            return {**programs, "passes": self._programs(programs["passes"], kind)}
        if not any(key in programs for key in STAGES):
            return programs
        # It is the name that messages and checkpoints have for the program.
        label = f"{kind}{next(self._numbers[kind])}"
        return {
            key: self._shader(value, label, STAGES[key]) if key in STAGES else value for key, value in programs.items()
        }

    def _shader(self, value: object, label: str, ending: str) -> object:
        if not is_code(value):
            return value
        code = str(value)
        for name, text in self.texts.items():
            if text == code:
                return name
        name = self._unused_name(label, "wgsl" if WGSL_ENTRY.search(code) else ending)
        self.texts[name] = code
        return name

    def _unused_name(self, stem: str, ending: str) -> str:
        others = (f"{stem}-{number}.{ending}" for number in itertools.count(2))
        names = itertools.chain([f"{stem}.{ending}"], others)
        return next(name for name in names if name not in self.texts and name not in self.arrays)

    def _plain(self, value: object, place: str) -> object:
        """Leaves only what TOML has."""
        if isinstance(value, Glsl):
            return {"glsl": str(value)}
        if isinstance(value, (str, bool, int, float)):
            return value
        if isinstance(value, os.PathLike):
            return os.fsdecode(value)
        if isinstance(value, Mapping):
            return {str(key): self._plain(item, f"{place}[{key!r}]") for key, item in value.items()}
        if isinstance(value, (list, tuple, range)):
            return [self._plain(item, f"{place}[{index}]") for index, item in enumerate(value)]
        if hasattr(value, "tolist") and not isinstance(value, type):
            return self._plain(value.tolist(), place)
        raise ArgumentError(f"{place} is of the type {type(value).__name__}, which a scene cannot hold")
