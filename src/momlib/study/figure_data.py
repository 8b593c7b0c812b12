"""Read the numbers that a figure shows from the figure itself, so that the two cannot part."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import Collection, PathCollection, QuadMesh
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.lines import Line2D
from matplotlib.patches import Patch


def figure_data(figure: Figure) -> pd.DataFrame:
    """List each point drawn, by `panel` and `series`, with its `x`, `y` and any colour `value`.

    Bands, bars and other shapes are given by their outlines.
    """
    frames = [
        pd.DataFrame({"panel": f"{position} {ax.get_title()}".strip(), "series": name, **points})
        for position, ax in enumerate(figure.axes, start=1)
        if ax.get_label() != "<colorbar>"
        for name, points in _series(ax)
    ]
    return pd.concat(frames, ignore_index=True)


def _series(ax: Axes) -> Iterator[tuple[str, dict[str, Any]]]:
    group = {
        id(part): parts.get_label() for parts in ax.containers for part in parts.get_children()
    }
    for number, artist in enumerate([*ax.lines, *ax.collections, *ax.patches, *ax.images], start=1):
        label = str(group.get(id(artist), artist.get_label()))
        if not label or label.startswith(("_child", "_nolegend", "_container")):
            label = f"{type(artist).__name__} {number}"
        yield label.removeprefix("_"), _points(artist)


def _points(artist: Artist) -> dict[str, Any]:
    colours: Any = (
        artist.get_array() if isinstance(artist, AxesImage | PathCollection | QuadMesh) else None
    )
    xy: Any
    match artist:
        case Line2D():
            xy = artist.get_xydata()
        case PathCollection():
            xy = artist.get_offsets()
        case QuadMesh() | AxesImage():
            xy = np.indices(np.shape(colours)[:2]).reshape(2, -1).T[:, ::-1]
        case Collection():
            xy = np.vstack([np.empty((0, 2)), *(path.vertices for path in artist.get_paths())])
        case Patch():
            xy = artist.get_patch_transform().transform(artist.get_path().vertices)
    x, y = np.asarray(xy, dtype=float).T
    if colours is None:
        return {"x": x, "y": y}
    return {"x": x, "y": y, "value": np.ma.filled(colours.astype(float), np.nan).ravel()}
