"""The table of a result lines up, and users' text stays text."""

from xml.etree import ElementTree

import pandas as pd

from momlib.tables import Table, number

ODD = "<b>$x$ & y</b>\n\x1b[31m"
SPELT_OUT = r"<b>$x$ & y</b>\n\x1b[31m"


def test_the_rules_span_a_wide_table():
    lines = str(Table("Title", ["A fact."], pd.DataFrame({"x": "1"}, ["n" * 100]), [])).splitlines()
    assert lines[-2].split() == ["n" * 100, "1"]
    assert len(lines[-1]) == len(lines[-2]) == max(map(len, lines))


def test_text_stays_text_in_every_part():
    table = Table(ODD, [ODD], pd.DataFrame({"x": ODD}, [ODD]), [ODD])
    page = ElementTree.fromstring(table._repr_html_())
    assert page.find(".//b") is None
    assert "mathjax_ignore" in page.get("class")
    assert "".join(page.itertext()).count(SPELT_OUT) == str(table).count(SPELT_OUT) == 5


def test_a_users_display_options_cut_nothing():
    table = Table("Title", [], pd.DataFrame({"x": "a" * 80, "y": "1"}, range(100)), [])
    expected = str(table), table._repr_html_()
    with pd.option_context("display.max_rows", 3, "display.max_colwidth", 9, "display.width", 20):
        assert (str(table), table._repr_html_()) == expected
    assert [text.count("a" * 80) for text in expected] == [100, 100]


def test_no_small_number_prints_as_zero():
    assert [number(x) for x in (2.5, 3e-7, 0, float("nan"))] == [
        "2.5000",
        "3.000e-07",
        "0.0000",
        "nan",
    ]
