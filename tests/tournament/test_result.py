"""What the result of a tournament tells, and how it prints."""

import pickle
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

from momlib import play_tournament

Y = np.arange(30.0)


def play(names, errors=(0.5, 0.6, 1.4, 3), **settings):
    table = pd.DataFrame(Y[:, None] + errors, columns=names)
    return play_tournament(table, Y, **({"r": 1} | settings))


def test_each_candidate_has_its_round_and_its_victor():
    result = play(list("abcd"))
    assert (result.winner, result.winner_label) == (0, "a")
    frame = result.to_frame()
    assert frame.index.tolist() == list("abcd")
    assert frame["eliminated_in"].tolist() == [
        "",
        "play-off",
        "champions league",
        "preliminary round",
    ]
    assert frame["eliminated_by"].tolist() == [None, None, "a", "a"]
    np.testing.assert_allclose(frame["median_rmse"], [0.5, 0.6, 1.4, 3])


def test_the_table_runs_from_the_winner_down():
    assert str(play(list("dcba"), errors=(3, 1.4, 0.6, 0.5))).splitlines() == [
        "Tournament of 4 candidates at r = 1, with 5 blocks a part: 3 qualifiers, 2 winners",
        "candidate  median_rmse  outcome",
        "a          0.5          winner",
        "b          0.6          reached the play-off",
        "c          1.4          lost to a in the champions league",
        "d          3            lost to a in the preliminary round",
    ]


def test_no_winner():
    result = play(["up", "down"], errors=(1, -1.1), r=2.2, alpha=0.99)
    assert (result.winner, result.winner_label) == (None, None)
    assert "2 qualifiers, 0 winners" in repr(result)


def test_many_candidates_print_briefly():
    result = play_tournament(Y[:, None] + np.linspace(1, 9, 10_000), Y)
    assert len(repr(result).splitlines()) == 13
    assert "9,990 more" in repr(result)
    assert len(result._repr_html_()) < 3000
    assert (result.winner_label, len(result.to_frame())) == (0, 10_000)


def test_names_stay_text():
    names = ["<b>a & b</b>", "two\nlines\x1b[0m", "x" * 500, "{0} $y$"]
    result = play(names)
    cells = [cell.text for cell in ElementTree.fromstring(result._repr_html_()).iter("td")]
    assert cells[::3] == [names[0], repr(names[1]), "x" * 29 + "…", names[3]]
    assert cells[-1] == "lost to <b>a & b</b> in the preliminary round"
    assert len(repr(result).splitlines()) == 6


@pytest.mark.parametrize(
    "names", [["a"] * 4, [3, 2, 1, 0], pd.MultiIndex.from_product([["ridge", "lasso"], [1, 2]])]
)
def test_any_column_labels_are_kept(names):
    result = pickle.loads(pickle.dumps(play(names)))
    assert (result.winner, result.winner_label) == (0, names[0])
    assert result.to_frame().index.tolist() == list(names)
    assert result.to_frame()["eliminated_by"].iloc[3] == names[0]
