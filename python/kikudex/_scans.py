"""Patterns from arrays, kikuchipy's signals and paths."""

import os
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kikudex._detectors import Geometry, is_detector
from kikudex._errors import InputError
from kikudex._values import numbers_in

MICROMETRES = {"nm": 1e-3, "mm": 1e3}


class Blocks:
    """Reads any array a block of points at a time, as bytes, 16-bit integers or floats."""

    def __init__(self, array: Any) -> None:
        self._array = array
        self.shape = [int(side) for side in array.shape]
        stored = np.dtype(array.dtype)
        is_small = stored.kind in "bu" and stored.itemsize <= 2
        self.dtype = np.dtype(f"u{stored.itemsize}" if is_small else "f4")
        # Dask's name comes first, and then that of h5py and Zarr.
        chunk = getattr(array, "chunksize", None) or getattr(array, "chunks", None)
        self.chunk = [1, *map(int, chunk[:-2])][-2:] if chunk and len(chunk) > 2 else [0, 0]

    def read(self, row: int, column: int, rows: int, columns: int) -> NDArray[Any]:
        map_axes = len(self.shape) - 2
        place = (slice(row, row + rows), slice(column, column + columns))[-map_axes:]
        block = np.asarray(self._array[place], self.dtype, order="C")
        expected = (*(rows, columns)[-map_axes:], *self.shape[-2:])
        if block.shape != expected:
            raise InputError(
                f"a slice of the patterns has the shape {block.shape}, and not {expected}; "
                "give an array that is sliced as NumPy's are"
            )
        return block


@dataclass
class Scan:
    """All that the extension reads of one scan."""

    patterns: str | NDArray[Any] | Blocks
    geometry: Geometry | None = None
    background: NDArray[Any] | None = None
    step_um: list[float] | None = None
    kv: float | None = None
    points: NDArray[Any] | None = None  # These two are 1 where they are used.
    pixels: NDArray[Any] | None = None
    start: str = ""
    overwrite: bool = False


def readable(array: Any) -> NDArray[Any] | Blocks:
    if isinstance(array, list | tuple):
        array = numbers_in(array, "patterns", "f4")
    if not all(hasattr(array, name) for name in ["shape", "dtype", "__getitem__"]):
        raise InputError(
            f"patterns is of the type {type(array).__name__}; give an array, a kikuchipy signal "
            "or the path of a scan"
        )
    dtype = array.dtype
    if not isinstance(dtype, np.dtype) or dtype.kind not in "biuf":
        raise InputError(f"the patterns' pixels are of the type {dtype}; give integers or floats")
    if not all(isinstance(side, int | np.integer) for side in array.shape):
        raise InputError(f"the patterns' shape {array.shape} is not known; compute it first")
    is_plain = dtype.isnative and dtype.char not in "?eg"
    if isinstance(array, np.ndarray) and is_plain and array.flags.aligned:
        return np.asarray(array)
    return Blocks(array)


def step_of(signal: Any) -> list[float] | None:
    """HyperSpy lists x before y."""
    axes = signal.axes_manager.navigation_axes
    steps = [abs(float(axis.scale)) * MICROMETRES.get(str(axis.units), 1) for axis in axes]
    return [steps[-1], steps[0]] if steps and min(steps) > 0 else None


def scan_of_signal(signal: Any) -> Scan:
    data = signal.data
    scan = Scan(readable(data[None] if data.ndim == 2 else data), step_um=step_of(signal))
    if is_detector(getattr(signal, "detector", None)):
        scan.geometry = Geometry.of(signal.detector)
    background = getattr(signal, "static_background", None)
    if np.ndim(background) == 2:
        scan.background = numbers_in(background, "the static background", "f4")
    # kikuchipy writes 0 for a voltage that it does not know.
    kv = signal.metadata.get_item("Acquisition_instrument.SEM.beam_energy")
    scan.kv = float(kv) if kv and kv > 0 else None
    return scan


def scan_of(patterns: Any) -> Scan:
    if isinstance(patterns, str | os.PathLike):
        if not os.fspath(patterns):
            raise InputError("patterns is an empty path; name a scan")
        return Scan(os.fsdecode(patterns))
    if hasattr(patterns, "axes_manager"):
        return scan_of_signal(patterns)
    return Scan(readable(patterns))


def used_where_false(mask: Any, name: str) -> NDArray[Any] | None:
    """kikuchipy's masks are True for what is excluded."""
    if mask is None:
        return None
    left_out = np.atleast_2d(numbers_in(mask, name, "?"))
    if left_out.ndim > 2 or left_out.size == 0:
        raise InputError(f"{name} has the shape {left_out.shape}; give it one or two axes")
    return (~left_out).astype("f4")
