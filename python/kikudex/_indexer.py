"""The package's public calls."""

import operator
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from orix.crystal_map import CrystalMap

from kikudex import _core
from kikudex._detectors import Geometry, is_detector, stated_shape, with_pcs
from kikudex._errors import InputError
from kikudex._listener import Listener, Progress, warn
from kikudex._maps import crystal_map, path_of_start, result_phase
from kikudex._phases import Master, phases_of
from kikudex._scans import Scan, scan_of, used_where_false
from kikudex._values import numbers_in, plain


class Indexer:
    """Prepares the phases once, and then indexes any number of scans.

    Several threads may use one indexer at once.

    Parameters
    ----------
    phases : phase or list of phases
        Each is a built-in name, the path of a CIF or a master, a dict like ``[[phase]]``, an orix
        ``Phase`` with atoms, a kikuchipy ``EBSDMasterPattern``, or a `Master`.
    detector : dict or kikuchipy EBSDDetector, optional
        A dict has the keys of ``[detector]``. Its values replace those of a signal or a file.
    progress : bool or callable, optional
        As for `index`. It is used while master patterns are simulated.
    **sections : dict
        The config's other tables, such as ``scan=dict(kv=20)`` or ``search=dict(keep=50)``.
        ``preprocess`` is a list of dicts.

    Raises
    ------
    InputError
        If a phase, the detector or a setting is wrong.
    """

    __module__ = "kikudex"

    def __init__(
        self, phases: Any, detector: Any = None, *, progress: Progress = None, **sections: Any
    ) -> None:
        if "phase" in sections:
            raise InputError(
                "'phase' is not a keyword argument; give the phases as the argument 'phases'"
            )
        self._phases = phases_of(phases)
        self._geometry = Geometry.of(detector) if is_detector(detector) else None
        if self._geometry:
            detector = {"shape": stated_shape(detector)}
        elif not isinstance(detector, Mapping | None):
            raise InputError(
                f"detector is of the type {type(detector).__name__}; give a dict such as "
                "dict(sample_tilt=70, tilt=0), or a kikuchipy EBSDDetector"
            )
        tables = [phase.table for phase in self._phases]
        self._settings = plain({**sections, "phase": tables, "detector": detector or {}}, "")
        with Listener(progress) as listener:
            held = [phase.held for phase in self._phases]
            self._prepared = _core.Indexer(self._settings, held, listener)

    def index(
        self,
        patterns: Any,
        *,
        start: Any = None,
        navigation_mask: Any = None,
        signal_mask: Any = None,
        progress: Progress = None,
        overwrite: bool = False,
    ) -> CrystalMap:
        """Find the phase and the orientation of each pattern.

        Parameters
        ----------
        patterns : array, kikuchipy signal or path
            A NumPy, h5py, Dask or Zarr array of the shape (rows, columns, H, W) or (N, H, W), in
            any numeric type. A signal also supplies its detector, step sizes, voltage and static
            background.
        start : CrystalMap or path, optional
            A map of this scan, whose orientations are tried first.
        navigation_mask, signal_mask : array of bool, optional
            True for the map points (navigation_mask) and the pixels (signal_mask) to exclude.
        progress : bool or callable, optional
            Whether to show a bar and the notes; by default only in a terminal or a notebook. Or a
            function, which is called with the number of patterns done and their total.
        overwrite : bool, optional
            Whether ``output.file`` and its exports may replace files.

        Returns
        -------
        orix.crystal_map.CrystalMap
            It has every column of the result file as a property, and ``scores`` as a second name
            for ``score``.

        Raises
        ------
        InputError
            If the patterns or a mask have a wrong shape or type, or a setting does not suit them.
        SetUpError
            If the patterns show a wrong set-up.
        """
        scan = self._scan(patterns, navigation_mask, signal_mask)
        scan.overwrite = bool(overwrite)
        with path_of_start(start) as scan.start, Listener(progress) as listener:
            columns, described = self._prepared.index(scan, listener)
        pairs = zip(described, self._phases, strict=True)
        return crystal_map(columns, [result_phase(ours, given.orix_phase) for ours, given in pairs])

    def simulate(self, rotations: Any, shape: tuple[int, int], phase: int = 0) -> NDArray[Any]:
        """Project patterns from a phase's master, as the indexer's detector sees them.

        The detector must have a pattern centre, which `calibrate` fits. If it has several, their
        mean is used.

        Parameters
        ----------
        rotations : orix Rotation or array
            An array holds Bunge's Euler angles in radians, along its last axis.
        shape : tuple of int
            The rows and columns of a pattern.
        phase : int, optional
            The phase's index in the list, from 0.

        Returns
        -------
        numpy.ndarray
            Floats of the shape (n, H, W), without a background.

        Raises
        ------
        InputError
            If an argument is wrong, or the detector lacks its pattern centre or a tilt.
        """
        given = rotations.to_euler() if hasattr(rotations, "to_euler") else rotations
        angles = numbers_in(given, "rotations", "f8")
        if angles.shape[-1:] != (3,) or not np.isfinite(angles).all():
            raise InputError("rotations must be orix rotations, or three finite Euler angles each")
        if not isinstance(phase, int | np.integer) or not 0 <= phase < len(self._phases):
            raise InputError(f"phase must be a number from 0 to {len(self._phases) - 1}")
        table = {**(self._geometry.table() if self._geometry else {}), "shape": shape}
        with Listener(False) as listener:
            rows = self._prepared.simulate(
                angles.reshape(-1, 3), operator.index(phase), plain(table, "detector"), listener
            )
        return rows.reshape(len(rows), *map(int, shape))

    def _scan(self, patterns: Any, navigation_mask: Any, signal_mask: Any) -> Scan:
        scan = scan_of(patterns)
        scan.points = used_where_false(navigation_mask, "navigation_mask")
        scan.pixels = used_where_false(signal_mask, "signal_mask")
        if self._geometry:
            scan.geometry = self._geometry
        elif scan.geometry and scan.geometry.is_default():
            if {"sample_tilt", "tilt"} <= self._settings["detector"].keys():
                scan.geometry = None
            else:
                warn(
                    "the signal has kikuchipy's default detector, with a sample tilt of 70 degrees "
                    "and a tilt of 0. Patterns cannot show an error in these, so give the true "
                    "angles with the argument 'detector'"
                )
        return scan


def index(
    patterns: Any,
    phases: Any,
    detector: Any = None,
    *,
    start: Any = None,
    navigation_mask: Any = None,
    signal_mask: Any = None,
    progress: Progress = None,
    overwrite: bool = False,
    **sections: Any,
) -> CrystalMap:
    """Find the phase and the orientation of each pattern, in one call.

    Parameters
    ----------
    patterns, start, navigation_mask, signal_mask, progress, overwrite
        As for `Indexer.index`.
    phases, detector, **sections
        As for `Indexer`.

    Returns
    -------
    orix.crystal_map.CrystalMap
        It has every column of the result file as a property.

    Raises
    ------
    InputError
        If an argument, a setting or a file is wrong.
    SetUpError
        If the patterns show a wrong set-up.

    Examples
    --------
    >>> xmap = kikudex.index(signal, "nickel")
    >>> xmap = kikudex.index(array, ["ferrite", "austenite"], dict(sample_tilt=70, tilt=10))
    """
    return Indexer(phases, detector, progress=progress, **sections).index(
        patterns,
        start=start,
        navigation_mask=navigation_mask,
        signal_mask=signal_mask,
        progress=progress,
        overwrite=overwrite,
    )


def calibrate(
    patterns: Any,
    phases: Any,
    detector: Any = None,
    *,
    navigation_mask: Any = None,
    signal_mask: Any = None,
    progress: Progress = None,
    **sections: Any,
) -> Any:
    """Fit the pattern centre, and its drift over the map.

    `index` does this by itself. Use this to see the values, or to keep them for other scans.

    Parameters
    ----------
    patterns, navigation_mask, signal_mask, progress
        As for `Indexer.index`.
    phases, detector, **sections
        As for `Indexer`.

    Returns
    -------
    kikuchipy EBSDDetector or dict
        A new detector if one was given, with a pattern centre for each point if it drifts.
        Otherwise the keys of ``[detector]``, with ``pc`` in Bruker's convention.

    Raises
    ------
    InputError
        If an argument, a setting or a file is wrong.
    SetUpError
        If no pattern centre fits, or the patterns are mirrored.
    """
    indexer = Indexer(phases, detector, progress=progress, **sections)
    scan = indexer._scan(patterns, navigation_mask, signal_mask)
    with Listener(progress) as listener:
        fitted, pcs, (rows, columns) = indexer._prepared.calibrate(scan, listener)
    if not is_detector(detector):
        kept = {key: value for key, value in (detector or {}).items() if not key.startswith("pc")}
        return kept | fitted
    if len(pcs) == 0:
        return with_pcs(detector, np.array([fitted["pc"]]))
    is_map = rows > 1 and len(pcs) == rows * columns
    return with_pcs(detector, pcs.reshape(rows, columns, 3) if is_map else pcs)


def master(
    crystal: Any,
    kv: float = 20,
    *,
    sample_tilt: float | None = None,
    thickness_nm: float | None = None,
    progress: Progress = None,
) -> Master:
    """Simulate a master pattern, or take it from the cache.

    Parameters
    ----------
    crystal : str, path, dict or orix Phase
        A built-in name, a CIF, an ``.xtal`` file, a phase with atoms, or a dict like ``[[phase]]``.
    kv : float, optional
        The accelerating voltage in kV, from 5 to 40.
    sample_tilt : float, optional
        In degrees. The default is 70, or 0 for a foil.
    thickness_nm : float, optional
        Simulate a foil of this thickness in transmission (TKD).
    progress : bool, optional
        Whether to show a bar and the notes; by default only in a terminal or a notebook.

    Returns
    -------
    Master
        It can be passed as a phase.

    Raises
    ------
    InputError
        If the crystal or the voltage is wrong.
    """
    tables = [phase.table for phase in phases_of(crystal)]
    if len(tables) != 1 or "crystal" not in tables[0] or kv is None:
        raise InputError("give one crystal, as a name, a CIF or an orix Phase, and its voltage")
    usual_tilt = 70 if thickness_nm is None else 0
    indexer = Indexer(
        crystal,
        {"sample_tilt": usual_tilt if sample_tilt is None else sample_tilt},
        progress=progress,
        scan={"kv": kv, "thickness_nm": thickness_nm},
        compute={"backend": "cpu"},
    )
    name, pattern = indexer._prepared.master()
    return Master(name, float(kv), pattern)
