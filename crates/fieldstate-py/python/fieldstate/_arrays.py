"""Arrays go to the extension as the bytes of `.npy` files, so that they are converted just as `init` files are."""

from __future__ import annotations

import io

from ._errors import ArgumentError


def npy_bytes(value: object, purpose: str, shape: tuple[int, ...] | None = None) -> bytes:
    """`purpose` begins the message of an error. A wrong `shape` is refused before anything is copied."""
    import numpy as np

    if isinstance(value, np.ma.MaskedArray) and np.ma.is_masked(value):
        raise ArgumentError(f"{purpose}: the array has masked entries; say what they are to be, with `filled`")
    file = io.BytesIO()
    try:
        array = np.asarray(value)
        if shape not in (None, array.shape):
            raise ValueError(f"it has shape {shape}, but the array has shape {array.shape}")
        # A view can stand for more than there is room for. This finds that out at once.
        array = np.asarray(array, order="C")
        if array.dtype.names:
            # A selection of a record's fields can be out of order, which a file cannot say.
            from numpy.lib.recfunctions import repack_fields

            array = repack_fields(array, recurse=True)
        if array.dtype.hasobject:
            raise ValueError("the array holds Python objects, and not numbers of up to 64 bits")
        np.save(file, array, allow_pickle=False)
    except ValueError as why:
        raise ArgumentError(f"{purpose}: {why}") from None
    return file.getvalue()
