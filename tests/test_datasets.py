import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from linmod import LinmodError, datasets

ROOT = Path(__file__).parents[1]
NAMES = sorted(path.stem for path in (ROOT / "datasets").glob("*.csv"))


def test_catalog_lists_every_file():
    catalog = datasets.catalog()
    assert list(catalog.index) == NAMES
    assert list(catalog.columns) == ["rows", "columns", "title", "source"]
    assert list(catalog.loc["mtcars", ["rows", "columns"]]) == [32, 11]


def test_manual_lists_the_catalog():
    page = (ROOT / "docs" / "datasets.md").read_text(encoding="utf-8")
    listed = re.findall(r"^\| `(\w+)` \| (\d+) \| (.+) \|$", page, flags=re.MULTILINE)
    assert listed == list(datasets.catalog()[["rows", "title"]].astype(str).itertuples())


def test_folder_is_not_a_package():
    assert not (ROOT / "datasets" / "__init__.py").exists()


@pytest.mark.parametrize("name", NAMES)
def test_declared_types_lose_no_value(name):
    frame = datasets.load(name)
    plain = pd.read_csv(ROOT / "datasets" / f"{name}.csv")
    assert list(frame) == [label for label in plain if label != "rownames"]
    for label, column in frame.items():
        if column.dtype == "category":
            assert list(column.dropna()) == list(plain[label].dropna().astype(str))
            assert set(column.cat.categories) == set(column.dropna())
            assert not column.cat.ordered
        else:
            np.testing.assert_array_equal(column, plain[label], strict=True)


@pytest.mark.parametrize("name", NAMES)
def test_every_column_is_described(name):
    _, _, columns, source = datasets.describe(name).split("\n\n")
    assert [line.split()[0] for line in columns.splitlines()] == list(datasets.load(name))
    assert source.startswith("Source: ")


@pytest.mark.parametrize(
    ("name", "label", "levels"),
    [
        ("warpbreaks", "tension", ["L", "M", "H"]),
        ("tooth_growth", "supp", ["OJ", "VC"]),
        ("hostility", "Method", ["1", "2", "3"]),
        ("penguins", "species", ["Adelie", "Chinstrap", "Gentoo"]),
    ],
)
def test_levels_are_in_r_order(name, label, levels):
    assert list(datasets.load(name)[label].cat.categories) == levels


@pytest.mark.parametrize("name", NAMES)
def test_index(name):
    first = {"mtcars": "Mazda RX4", "state": "Alabama", "longley": 1947, "traffic_deaths": "AL"}
    index = datasets.load(name).index
    assert index[0] == first.get(name, 0)
    assert index.name is None
    assert name in first or isinstance(index, pd.RangeIndex)


def test_missing_values():
    assert list(datasets.load("airquality").isna().sum()) == [37, 7, 0, 0, 0, 0]
    assert list(datasets.load("penguins").isna().sum()) == [0, 0, 2, 2, 2, 2, 11, 0]


@pytest.mark.parametrize("pair", "1234")
def test_anscombe_pairs_share_a_line(pair):
    quartet = datasets.load("anscombe")
    line = np.polyfit(quartet[f"X{pair}"], quartet[f"Y{pair}"], 1)
    assert line == pytest.approx([0.5, 3], abs=0.003)


def test_each_load_is_a_fresh_copy():
    edited = datasets.load("cars")
    edited.loc[0, "speed"] = -1
    assert datasets.load("cars").loc[0, "speed"] == 4


@pytest.mark.parametrize("read", [datasets.load, datasets.describe])
@pytest.mark.parametrize(
    ("name", "nearest"),
    [("mtcar", "mtcars"), ("PlantGrowth", "plant_growth"), ("state.x77", "state")],
)
def test_misspelt_name_gets_the_nearest(read, name, nearest):
    with pytest.raises(LinmodError, match=f"{name!r}. Did you mean {nearest!r}"):
        read(name)


@pytest.mark.parametrize("name", ["", "zzz", "../datasets/cars", None, ["cars"]])
def test_unknown_name_points_to_the_catalog(name):
    with pytest.raises(LinmodError, match=r"datasets\.catalog\(\)"):
        datasets.load(name)
