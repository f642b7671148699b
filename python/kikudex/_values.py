"""Settings and arrays as users give them, converted to plain types for the extension."""

import numbers
import os
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kikudex._errors import InputError

MOST_LEVELS = 32


def plain(value: Any, name: str) -> Any:
    """The value as dicts, lists, numbers and strings. A key whose value is None is left out."""
    if name.count(".") > MOST_LEVELS:
        raise InputError(f"{name} is nested too deeply; give it as the config file would")
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {
            str(key): plain(item, f"{name}.{key}".lstrip("."))
            for key, item in value.items()
            if item is not None
        }
    if isinstance(value, list | tuple):
        return [plain(item, f"{name}.{i}") for i, item in enumerate(value)]
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, bool | str):
        return value
    if isinstance(value, int) and abs(value) >= 2**63:
        raise InputError(f"{name} is too large; check it")
    if isinstance(value, numbers.Real):
        return value if isinstance(value, int) else float(value)
    raise InputError(
        f"{name} is of the type {type(value).__name__}; give a number, a string, a list or a dict"
    )


def numbers_in(value: Any, name: str, dtype: str) -> NDArray[Any]:
    """The value as a dense array."""
    try:
        array = np.asarray(value)
    except ValueError as error:
        raise InputError(f"{name} is not an array; give its rows equal lengths") from error
    if array.dtype.kind not in "biuf":
        raise InputError(f"{name} is of the type {type(value).__name__}; give an array of numbers")
    return np.asarray(array, dtype, order="C")
