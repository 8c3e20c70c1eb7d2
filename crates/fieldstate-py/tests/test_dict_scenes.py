from pathlib import Path

import numpy as np
import pytest
from helpers import cells, shader

import fieldstate as fs

SLOT = "\n{{ stack.auto.rate }}"
PUSHED = "layout(push_constant) uniform Step { vec2 pair; float one; } pc;"


def after_a_step(scene, **options):
    with fs.Scene(scene, **options) as sim:
        sim.step()
        return sim["cells"].tolist()


def test_it_needs_no_files_and_keeps_its_own_copy_of_an_init():
    start = np.arange(8)
    with fs.Scene(cells(init=start)) as sim:
        start[:] = 0
        sim.step(3)
        assert sim["cells"].tolist() == list(range(3, 11))
        sim.reset()
        assert (sim.steps, sim["cells"].tolist()) == (0, list(range(8)))
    assert not list(Path().iterdir())


def test_numpy_values_tuples_and_expressions_in_their_order():
    bind = {"pair": np.array([1, 2]), "one": "A"}
    scene = cells(
        "cells.a[i] = pc.pair.x + pc.pair.y + pc.one;", PUSHED, bind=bind, params={"Z": np.int8(4), "A": "2 * Z"}
    )
    assert after_a_step(scene) == [11] * 8
    scene["passes"][0]["bind"]["pair"] = (np.float32(0.5), 1e-20)
    assert after_a_step(scene, params={"Z": np.float64(1e-1 * 5)}) == [1.5] * 8


def test_groups_wgsl_files_and_includes():
    wgsl = """@group(0) @binding(0) var<storage, read_write> cells: array<f32>;
        @compute @workgroup_size(8) fn main(@builtin(global_invocation_id) id: vec3u) { cells[id.x] *= 2.0; }"""
    Path("beside.glsl").write_text("const float TEN = 10.0;")
    Path("on disk.comp").write_text(shader("cells.a[i] += 100.0;"))
    included = shader("cells.a[i] += ONE + TEN;", '\n#include "given.glsl"\n#include "beside.glsl"')
    one = {"threads": 8, "bind": {"cells": "cells"}}
    passes = [
        {"shader": "add.comp", **one},
        {"repeat": 3, "passes": [{"shader": wgsl, **one}]},
        {"shader": Path("on disk.comp"), **one},
    ]
    files = {"given.glsl": "const float ONE = 1.0;", "add.comp": included, "start.npy": np.ones(8)}
    assert after_a_step(cells(init="start.npy") | {"passes": passes}, files=files) == [196] * 8


def test_slots_in_both_languages():
    for text, expected in [({"stack": "input 2 *"}, 6), (fs.Glsl("return rate_in + 1.0;"), 4)]:
        assert (
            after_a_step(cells("cells.a[i] = rate(vec4(3)).x;", SLOT, each={"slots": {"rate": text}})) == [expected] * 8
        )


def test_a_draw_and_an_image():
    fragment = """#version 450
        layout(binding = 0) uniform sampler2D tile;
        layout(location = 0) out vec4 colour;
        void main() { colour = texelFetch(tile, ivec2(gl_FragCoord.xy), 0); }"""
    texels = np.random.default_rng(1).integers(0, 256, (2, 3, 4), np.uint8)
    texels[..., 3] = 255
    images = {"tile": {"format": "rgba8", "init": texels}}
    with fs.Scene(
        {"images": images, "picture": {"size": (3, 2)}, "draws": [{"fragment": fragment, "bind": {"tile": "tile"}}]}
    ) as sim:
        np.testing.assert_array_equal(sim.picture(), texels, strict=True)
        sim["tile"] = np.ones((2, 3, 4))
        assert (sim.picture().pixels == 255).all() and sim.picture().shape == (2, 3, 4)
        sim.picture().save("white.png")
        assert Path("white.png").read_bytes() == sim.picture().to_png()


def test_text_stays_text():
    name = "\"']]\\ é\t#"
    with fs.Scene(cells(knobs={name: 2.5})) as sim:
        assert dict(sim.knobs) == {name: 2.5}


def test_its_checkpoint_resumes(capfd):
    with fs.Scene(cells()) as sim:
        sim.step(5)
        sim.checkpoint("run.npz")
    assert after_a_step(cells(), resume="run.npz") == [6] * 8
    doubling = cells("cells.a[i] *= 2.0;")
    with pytest.raises(fs.ResumeError, match="pass allow_changes=True"):
        fs.Scene(doubling, resume="run.npz")
    assert after_a_step(doubling, resume="run.npz", allow_changes=True) == [10] * 8
    assert "note:" in capfd.readouterr().err


def test_a_mistake_has_its_place():
    with pytest.raises(fs.SceneError, match="nowhere") as raised:
        fs.Scene(cells("cells.a[i] = nowhere;"))
    assert (raised.value.diagnostics[-1].file, raised.value.diagnostics[-1].line) == ("pass1.comp", 6)
    with pytest.raises(fs.SceneError, match=r"(?s)ping-pong.*ping_pong = true"):
        fs.Scene({"buffers": {"a": {"type": "float", "count": 1, "ping_pong": True}}})
    with pytest.raises(fs.SceneError, match=r"cells.npy has shape \(2, 3\)"):
        fs.Scene(cells(init=np.zeros((2, 3))))
    with pytest.raises(fs.ArgumentError, match=r"scene\['knobs'\]\['gain'\] is of the type NoneType"):
        fs.Scene(cells(knobs={"gain": None}))


def test_a_dict_that_is_no_scene():
    endless = cells()
    endless["passes"].append({"passes": endless["passes"]})
    deep = []
    for _ in range(100):
        deep = [deep]
    for scene in [
        {},
        endless,
        cells(dt=deep),
        cells(dt=1 << 200),
        cells(dt="\ud800"),
        {"passes": 3},
        {"buffers": {"a": [1]}},
    ]:
        with pytest.raises(fs.Error):
            fs.Scene(scene)
