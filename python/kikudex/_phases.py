"""Phases from names, paths, dicts, orix's phases and kikuchipy's master patterns."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kikudex import _core
from kikudex._errors import InputError
from kikudex._structures import cell_of, cif_of, inversions, space_group_of


class Master:
    """A simulated master pattern, as `master` makes it. It can be passed as a phase.

    Attributes
    ----------
    name : str
        The phase's name.
    kv : float
        The accelerating voltage in kV.
    """

    __module__ = "kikudex"

    def __init__(self, name: str, kv: float, pattern: _core.Master) -> None:
        self.name, self.kv, self._pattern = name, kv, pattern

    def __repr__(self) -> str:
        return f"<kikudex.Master of {self.name} at {self.kv:g} kV>"

    @property
    def hemispheres(self) -> NDArray[Any]:
        """The upper and the lower hemisphere in the square Lambert projection, as (2, M, M)."""
        return self._pattern.hemispheres


@dataclass
class GivenPhase:
    table: dict[str, Any]  # As [[phase]].
    held: _core.Master | str = ""  # A master, or the text of a CIF.
    orix_phase: Any = None  # The user's own, for the result.


def hemispheres_of(master: Any, energy_kev: Any) -> NDArray[Any]:
    """Takes the highest energy in the range, since a signal lacks the energies' weights."""
    reload = 'load it with projection="lambert" and hemisphere="both"'
    if master.projection != "lambert":
        raise InputError(f"the master pattern's projection is {master.projection}; {reload}")
    data, has_both = master.data, master.hemisphere == "both"
    if data.ndim - has_both == 3:
        energies = np.asarray(master.axes_manager.navigation_axes[0].axis, float)
        lowest, highest = (0, np.inf) if energy_kev is None else energy_kev
        chosen = np.flatnonzero((energies > lowest - 1e-3) & (energies < highest + 1e-3))
        if chosen.size == 0:
            raise InputError(f"energy_kev must include one of the master's energies: {energies}")
        data = data[..., chosen[energies[chosen].argmax()], :, :]
    squares = np.asarray(data, "f4")
    if squares.ndim - has_both != 2:
        raise InputError(f"the master pattern has the shape {master.data.shape}; {reload}")
    if not has_both:
        if not inversions(space_group_of(master.phase)):
            raise InputError(
                f"this master pattern's hemispheres differ, and one is missing; {reload}"
            )
        # Opposite directions lie at opposite ends of the two squares.
        both = [squares, squares[::-1, ::-1]]
        squares = np.array(both[::-1] if master.hemisphere in ("lower", "south") else both)
    return np.ascontiguousarray(squares)


def is_master_signal(value: Any) -> bool:
    return all(hasattr(value, name) for name in ["projection", "hemisphere", "phase", "data"])


def is_orix_phase(value: Any) -> bool:
    return all(hasattr(value, name) for name in ["space_group", "structure", "name"])


def phase_of_source(source: Any, table: dict[str, Any], number: int) -> GivenPhase:
    """`table` has the phase's other keys."""
    if isinstance(source, str | os.PathLike):
        path = Path(source)
        is_name = isinstance(source, str) and not any(sign in source for sign in "./")
        is_crystal = is_name or path.suffix.lower() in (".cif", ".xtal")
        return GivenPhase({"crystal" if is_crystal else "master": source, **table})
    held: _core.Master | str
    if isinstance(source, Master):
        key, name, held, phase = "master", source.name, source._pattern, None
    elif is_master_signal(source):
        phase = source.phase
        squares = hemispheres_of(source, table.pop("energy_kev", None))
        key, name = "master", phase.name
        held = _core.Master(squares, space_group_of(phase).number, cell_of(phase))
    elif is_orix_phase(source):
        key, name, held, phase = "crystal", source.name, cif_of(source), source
    else:
        raise InputError(
            f"phase {number} is of the type {type(source).__name__}; give a built-in name, a path, "
            "a dict, an orix Phase, or a kikuchipy master pattern"
        )
    name = name or f"phase {number}"
    return GivenPhase({key: f"'{name}' in memory", "name": name, **table}, held, phase)


def phase_of(given: Any, number: int) -> GivenPhase:
    if not isinstance(given, Mapping):
        return phase_of_source(given, {}, number)
    table = dict(given)
    for key in ["master", "crystal"]:
        if not isinstance(table.get(key), str | os.PathLike | None):
            return phase_of_source(table.pop(key), table, number)
    return GivenPhase(table)


def phases_of(given: Any) -> list[GivenPhase]:
    if hasattr(given, "ids"):  # orix's PhaseList gives pairs, and may have one for "not indexed".
        given = [phase for number, phase in given if number >= 0]
    listed = given if isinstance(given, list | tuple) else [given]
    return [phase_of(phase, number) for number, phase in enumerate(listed)]
