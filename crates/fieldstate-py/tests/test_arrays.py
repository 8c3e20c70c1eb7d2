import numpy as np
import pytest

import fieldstate as fs

BODIES = """#version 450
layout(local_size_x = 3) in;
struct Body { vec3 at; uint id; vec2 spin[2]; float mass; };
layout(binding = 0) buffer Bodies { Body a[]; } bodies;
layout(binding = 1) buffer Padded { vec3 a[]; } padded;
void main() {
    uint i = gl_GlobalInvocationID.x;
    bodies.a[i].at += padded.a[i] * bodies.a[i].mass;
    bodies.a[i].spin[1].x = bodies.a[i].id;
}"""
SCENE = {
    "buffers": {
        "bodies": {"type": "Body", "count": 3},
        "padded": {"type": "vec3", "count": 3},
        "grid": {"type": "vec4", "count": 5},
        "bytes": {"type": "uint8", "count": 4},
        "wide": {"type": "uint64", "count": 1},
        "none": {"type": "vec2", "count": 0},
    },
    "images": {"volume": {"size": [4, 3, 2], "format": "r16f"}},
    "passes": [{"shader": BODIES, "threads": 3, "bind": {"bodies": "bodies", "padded": "padded"}}],
}
GRID = np.arange(20.0).reshape(5, 4)


@pytest.fixture(scope="module")
def sim():
    with fs.Scene(SCENE) as sim:
        yield sim


def test_each_has_its_type_and_shape(sim):
    layouts = {name: (sim[name].dtype.name, sim[name].shape) for name in sim if name != "bodies"}
    assert layouts == {
        "padded": ("float32", (3, 3)),
        "grid": ("float32", (5, 4)),
        "bytes": ("uint8", (4,)),
        "wide": ("uint64", (1,)),
        "none": ("float32", (0, 2)),
        "volume": ("float16", (2, 3, 4)),
    }
    assert "grid" in sim and "nothing" not in sim


@pytest.mark.parametrize(
    "array",
    [
        GRID,
        GRID.astype(">f4"),
        GRID.astype(np.int8),
        np.asfortranarray(GRID),
        np.repeat(GRID, 2, 1)[:, ::2],
        GRID[::-1].copy()[::-1],
        GRID.tolist(),
    ],
)
def test_any_dtype_order_or_stride_is_converted(sim, array):
    sim["grid"] = np.broadcast_to(True, (5, 4))
    assert (sim["grid"] == 1).all()
    sim["grid"] = array
    np.testing.assert_array_equal(sim["grid"], GRID.astype(np.float32), strict=True)


def test_every_bit_is_kept_and_a_read_is_a_copy(sim):
    bits = np.array([0x7FC12345, 0x80000000, 1, 0xFF800000] * 5, np.uint32).reshape(5, 4)
    sim["grid"], sim["wide"], sim["volume"] = bits.view(np.float32), [2**64 - 1], np.arange(24).reshape(2, 3, 4)
    sim["grid"][:] = 0
    sim["volume"] += 1
    sim["none"] = np.zeros((0, 2))
    assert (sim["grid"].view(np.uint32) == bits).all() and sim["wide"][0] == 2**64 - 1
    assert sim["volume"].ravel().tolist() == list(range(1, 25))


def test_structs_are_records_matched_by_name(sim):
    given = np.zeros(3, [("at", "f8", 3), ("extra", "u1"), ("id", "i8"), ("mass", ">f4"), ("spin", "f2", (2, 2))])
    given["id"], given["mass"] = [7, 8, 9], 2
    sim["bodies"], sim["padded"] = given[["spin", "mass", "id", "at"]], np.eye(3)
    sim.step()
    bodies = sim["bodies"]
    assert bodies.dtype.names == ("at", "id", "spin", "mass")
    assert (bodies["at"] == 2 * np.eye(3)).all() and bodies["spin"][:, 1, 0].tolist() == [7, 8, 9]
    with pytest.warns(fs.SceneWarning, match="`extra`, which is left out"):
        sim["bodies"] = given
    with pytest.raises(fs.ArgumentError, match="no field `spin`"):
        sim["bodies"] = given[["at", "id", "mass"]]


@pytest.mark.parametrize(
    ("name", "array", "message"),
    [
        ("grid", GRID.T, r"`grid`: it has shape \(5, 4\), but the array has shape \(4, 5\)"),
        ("grid", 0.0, r"has shape \(\)"),
        ("volume", np.zeros((4, 3, 2)), r"\(2, 3, 4\), but the array has shape \(4, 3, 2\)"),
        ("grid", np.broadcast_to(1.0, 10**13), "10000000000000"),
        ("grid", GRID * 1e38, "cannot write `grid`"),
        ("grid", GRID + 1j, "complex"),
        ("grid", GRID.astype(str), "the array"),
        ("grid", GRID.astype(object), "Python objects"),
        ("grid", np.ma.masked_equal(GRID, 3), "masked"),
        ("grid", [[1], [2, 3]], "cannot write `grid`"),
        ("bytes", [1, 2, 3, 256], "256"),
        ("bytes", [1, 2, 3, 0.5], "0.5"),
        ("bodies", np.zeros(3), "plain numbers"),
    ],
)
def test_what_does_not_fit_is_refused_and_changes_nothing(sim, name, array, message):
    before = sim[name].tobytes()
    with pytest.raises(fs.ArgumentError, match=message):
        sim[name] = array
    assert sim[name].tobytes() == before


def test_doubles_become_the_nearest_halves():
    halves = np.arange(0x7C00, dtype=np.uint16).view(np.float16).astype(float)
    ties = (halves[:-1] + halves[1:]) / 2
    doubles = np.concatenate([ties, np.nextafter(ties, 0), -np.nextafter(ties, np.inf), [65519.999, np.inf, -0.0]])
    with pytest.warns(fs.SceneWarning, match="zero"):
        sim = fs.Scene({"buffers": {"halves": {"type": "half", "init": doubles}}})
    assert sim["halves"].tobytes() == doubles.astype(np.float16).tobytes()


def test_an_array_of_several_pieces_is_written_whole_or_not_at_all():
    numbers = np.arange(5_000_000)
    with fs.Scene({"buffers": {"long": {"type": "uint", "count": len(numbers)}}}) as sim:
        sim["long"] = numbers
        with pytest.raises(fs.ArgumentError, match="-1"):
            sim["long"] = numbers[::-1] - 1
        assert (sim["long"] == numbers).all()
