"""The elements of a CIF's atoms, and the dialects of the mineral and alloy databases."""

import json

import h5py
import numpy as np
import pytest
from crystals import NAME, cif, simulate

# In P 1, these are 3 angstroms apart or more.
PLACES = [f"{x} {y} {z}" for x in (0, 0.5) for y in (0, 0.5) for z in (0, 0.5)]
BOX = (6, 6, 6, 90, 90, 90)
LABELLED = "label fract_x fract_y fract_z"
FORMULA = "_chemical_formula_sum '{}'\n"


def labelled(formula, labels, columns="label"):
    head = NAME.format("P 1") + (FORMULA.format(formula) if formula else "")
    rows = [f"{label} {place}" for label, place in zip(labels, PLACES, strict=False)]
    return cif(BOX, head, rows, f"{columns} fract_x fract_y fract_z")


def inspect(lab, text):
    (lab.folder / "x.cif").write_text(text)
    run = lab.run("inspect", "x.cif", "--json")
    return json.loads(run.stdout), run.stderr


def elements(facts):
    return " ".join(atom["element"] for atom in facts["atoms"])


def refusal(lab, text):
    (lab.folder / "x.cif").write_text(text)
    return lab.refusal("inspect", "x.cif")


@pytest.mark.parametrize(
    ("formula", "labels", "expected"),
    [
        ("Ca O7 H14", "Ca Wat WatA W1 Ow OH O-H Oa1", "Ca O O O O O O O"),
        ("Ca O7 H14", "Ca W WA Wb2 OW1 Wat(3) H2O1 O(A)m", "Ca O O O O O O O"),
        ("Mg(OH)2", "MgM1 Oh1 Os2 Hw Ho1", "Mg O O H H"),
        ("Ca O H2", "Ca1 O1 H1O H2O", "Ca O H H"),
        ("Ca W O4", "Ca W1 O1 O2 O3 O4", "Ca W O O O O"),
        ("W O4 H2", "W O1 O2 O3 Wat", "W O O O O"),
        ("W C", "W1 C1", "W C"),
        ("Ho2 O3", "Ho1 HO2 O1 O2 O3", "Ho Ho O O O"),
        ("C O2", "CO1 O1 O2", "C O O"),
        ("Co O", "CO1 O1", "Co O"),
        ("Ca C O3", "Ca C1 O1 O2 O3", "Ca C O O O"),
        ("(Al.5 Al.5) P2 O3", "Al Pa Pb O1 O2 O3", "Al P P O O O"),
        ("N H4 Cl", "NH4 Cl", "N Cl"),
        ("", "Ca Wat1 Oa1 Hw Hh", "Ca O O H H"),
        ("", "W1", "W"),
    ],
)
def test_labels_are_read_with_the_help_of_the_formula(lab, formula, labels, expected):
    facts, said = inspect(lab, labelled(formula, labels.split()))
    assert elements(facts) == expected
    assert "warning" not in said


@pytest.mark.parametrize("water", ["W1 W", "Wat1 W", "Wat1 Wat", "O1 H2O", "O1 OH-"])
def test_water_may_have_a_type_symbol_that_is_no_oxygen(lab, water):
    facts, _ = inspect(lab, labelled("Ca O H2", ["Ca1 Ca", water], "label type_symbol"))
    assert elements(facts) == "Ca O"


def test_without_a_formula_only_what_is_bonded_to_oxygen_is_tungsten(lab):
    atoms = ["W1 0 0 0", "O1 0.3 0 0", "W2 0.5 0.5 0.5"]
    facts, said = inspect(lab, cif(BOX, NAME.format("P 1"), atoms, LABELLED))
    assert elements(facts) == "W O O"
    assert (
        "warning: x.cif has no formula to tell water from tungsten, so kikudex reads W2 as O"
        in said
    )


def test_a_minor_element_keeps_its_symbol_though_the_formula_omits_it(lab):
    atoms = ["Ba 0.95 0 0 0", "Sr 0.05 0 0 0", "S 1 0.5 0.5 0.5"]
    head = NAME.format("P 1") + FORMULA.format("Ba S")
    facts, _ = inspect(lab, cif(BOX, head, atoms, "label occupancy fract_x fract_y fract_z"))
    assert elements(facts) == "Ba Sr S"


@pytest.mark.parametrize(
    ("formula", "labels", "named"),
    [
        ("W O4 H2", "W1 O1 O2 O3 W2", "O3 W2 if kikudex reads W1, W2 as W"),
        ("Mg O", "Y O", "if kikudex reads Y as Y"),
        ("Si O2", "T1 O1 O2", "'T1' for atom 1"),
        ("", "Vac O1", "'Vac' for atom 1"),
    ],
)
def test_labels_that_cannot_be_matched_to_the_formula_are_refused(lab, formula, labels, named):
    message = refusal(lab, labelled(formula, labels.split()))
    assert named in message
    assert "_atom_site_type_symbol" in message


@pytest.mark.parametrize("formula", ["Ni O", "Fe O2", "Fe O Li"])
def test_plain_atoms_that_contradict_the_formula_get_a_warning(lab, formula):
    facts, said = inspect(lab, labelled(formula, ["M1 Fe2+", "X1 O2-"], "label type_symbol"))
    assert elements(facts) == "Fe O"
    assert f"warning: x.cif: _chemical_formula_sum is '{formula}'" in said
    assert "add up to O1 Fe1" in said


def test_inspect_and_the_master_have_the_same_atoms(lab):
    head = NAME.format("F m -3 m") + FORMULA.format("Ca O H2")
    text = cif((4.8,) * 3 + (90,) * 3, head, ["Ca 0 0 0", "W1 0.5 0.5 0.5"], LABELLED)
    simulate(lab, text, spacing=2)
    with h5py.File(lab.folder / "x.h5") as file:
        assert list(file["CrystalData/Atomtypes"]) == [20, 8]
    for name in ["x.cif", "x.h5"]:
        facts = json.loads(lab.run("inspect", name, "--json").stdout)
        assert facts["cell_contents"] == "O4 Ca4"
        water = dict(element="O", position=[0.5] * 3, occupancy=1, b_angstrom2=pytest.approx(0.5))
        assert facts["atoms"][1] == water
    assert "element O; position 0.5, 0.5, 0.5" in lab.run("inspect", "x.cif").stdout


@pytest.mark.parametrize(
    "formulas", [["'Ca O'", "''"], ["?", "'Ca O'"], ["'Ca O'", "'Ca O'"], ["'Ca O'", ""]]
)
def test_a_tag_may_come_twice_if_it_does_not_contradict_itself(lab, formulas):
    head = "".join(f"_chemical_formula_sum {formula}\n" for formula in formulas)
    head += "_journal_year 1990\n_journal_year 1991\n" + NAME.format("P 1")
    facts, said = inspect(lab, cif(BOX, head, ["Ca 0 0 0", "W1 0.5 0.5 0.5"], LABELLED))
    assert elements(facts) == "Ca O"
    assert "warning" not in said


def test_two_values_of_a_tag_that_counts_are_refused(lab):
    text = cif(BOX, "_cell_length_a 7\n" + NAME.format("P 1"), ["Ca 0 0 0"], LABELLED)
    assert "x.cif:2: _cell_length_a appears again on line 8" in refusal(lab, text)


def test_two_blocks_of_one_name_are_two_structures(lab):
    assert "holds 2 structures" in refusal(lab, 2 * labelled("", ["Ca"]))


@pytest.mark.parametrize(
    ("symbol", "occupancy", "expected"),
    [
        ("0.8Nb + 0.2Zr", 1, [("Nb", 0.8), ("Zr", 0.2)]),
        ("0.5Fe+0.25Cr+0.25Ni", 0.8, [("Fe", 0.4), ("Cr", 0.2), ("Ni", 0.2)]),
        ("0.6Fe + 0.3Ni", 0.9, [("Fe", 0.6), ("Ni", 0.3)]),
        ("0.7Fe<sup>2+</sup> + 0.3Fe<sup>3+</sup>", 1, [("Fe", 0.7), ("Fe", 0.3)]),
        ("0.6OH<sub>2</sub> + 0.4F", 1, [("O", 0.6), ("F", 0.4)]),
        ("0.9W + 0.1Er", 1, [("W", 0.9), ("Er", 0.1)]),
    ],
)
def test_a_shared_site_gives_each_element_its_share(lab, symbol, occupancy, expected):
    text = labelled("", [f"M1 '{symbol}' {occupancy}"], "label type_symbol occupancy")
    facts, _ = inspect(lab, text)
    found = [(atom["element"], round(atom["occupancy"], 9)) for atom in facts["atoms"]]
    assert found == expected


@pytest.mark.parametrize("published", ["Nb Nb 0 0 0", "? ? ? ? ?"])
def test_of_springers_three_cells_the_standardized_one_is_taken(lab, published):
    def block(name, cell, atom):
        return cif(cell, NAME.format("Im-3m"), [atom]).replace("data_x", f"data_sm_isp_SD1-{name}")

    text = "data_sm_global\n_journal_year 1970\n"
    text += block("standardized_unitcell", (3.35,) * 3 + (90,) * 3, "Nb,Zr '0.8Nb + 0.2Zr' 0 0 0")
    text += block("published_cell", (3.36,) * 3 + (90,) * 3, published)
    text += block("niggli_reduced_cell", (2.9,) * 3 + (109.471,) * 3, "? ? ? ? ?")
    facts, _ = inspect(lab, text)
    assert facts["lengths_angstrom"] == pytest.approx([3.35] * 3)
    assert facts["cell_contents"] == "Zr0.4 Nb1.6"


QUARTZ = (4.916, 4.916, 5.405, 90, 90, 120)
# P 32 2 1 with its two-fold axis along a at z = 0; the International Tables have it at z = 1/6.
SHIFTED = "loop_\n_space_group_symop_operation_xyz\n" + "\n".join(
    ["x,y,z", "-y,x-y,z+2/3", "y-x,-x,z+1/3", "x-y,-y,-z", "y,x,2/3-z", "-x,y-x,1/3-z\n"]
)


def quartz(head, rise=0):
    atoms = [f"Si 0.47 0 {rise}", f"O 0.414 0.267 {0.119 + rise}"]
    return cif(QUARTZ, head + FORMULA.format("Si O2"), atoms, LABELLED)


def test_operators_with_a_shifted_origin_are_in_order(lab):
    for name in [NAME.format("P 32 2 1"), ""]:
        facts, said = inspect(lab, quartz(name + SHIFTED))
        assert (facts["space_group"], facts["cell_contents"]) == (154, "O6 Si3")
        assert "warning" not in said
    usual = simulate(lab, quartz(NAME.format("P 32 2 1"), 2 / 3), spacing=2)
    assert np.allclose(simulate(lab, quartz(SHIFTED), spacing=2), usual, rtol=1e-3)


def test_operators_of_the_other_hand_than_the_name_get_a_warning(lab):
    facts, said = inspect(lab, quartz(NAME.format("P 31 2 1") + SHIFTED))
    assert facts["space_group"] == 154
    assert "warning: x.cif: _space_group_symop_operation_xyz and" in said


def test_the_mineral_databases_files_have_the_atoms_of_their_formulas(lab, data):
    # Each is the formula times the number of formula units in the cell.
    expected = dict(
        albite="O32 Na4 Al4 Si12",
        calcite="C6 O18 Ca6",
        diopside="O24 Mg4 Si8 Ca4",
        forsterite="O16 Mg8 Si4",
        lawsonite="H16 O40 Al8 Si8 Ca4",
        quartz="O6 Si3",
        wairakite="O112 Al16 Si32 Ca8",
    )
    for name, contents in expected.items():
        run = lab.run("inspect", data / f"crystals/minerals/{name}.cif", "--json")
        assert json.loads(run.stdout)["cell_contents"] == contents
        assert "warning" not in run.stderr
