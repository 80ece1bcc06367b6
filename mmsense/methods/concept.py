"""A metaconcept as people see it: a vector, its context, the tree of merges that made it, and a picture."""

from __future__ import annotations

import io
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from mmsense.methods.metaconcepts_kernel import Node
    from mmsense.vectors import Vectors


class Merge(NamedTuple):
    """Two words or earlier merges, and their association (Eq. 12) when they were joined."""

    left: Merge | str
    right: Merge | str
    association: float

    def __str__(self) -> str:
        return f"({self.left} {self.right})"


def _leaves(tree: Merge | str) -> list[str]:
    return [tree] if isinstance(tree, str) else _leaves(tree.left) + _leaves(tree.right)


@dataclass(frozen=True, eq=False)
class Concept:
    """It can stand wherever a vector can, and draws itself in a notebook."""

    vectors: Vectors
    node: Node
    tree: Merge | str

    @property
    def vector(self) -> np.ndarray:
        return self.node.vector

    @property
    def words(self) -> list[str]:
        """The words that were merged, in the order of the tree's leaves."""
        return _leaves(self.tree)

    @property
    def context(self) -> list[str]:
        """The neighbours of those words."""
        return [self.vectors.words[row] for row in self.node.context]

    def nearest(self, k: int = 10) -> pd.DataFrame:
        """The k words nearest to the concept, other than its own: word, cosine."""
        return self.vectors.nearest(self.vector, k, without=self.words)

    def plot(self, ax: Axes | None = None) -> Figure:
        """The merge tree, with each merge's association, under the nearest words."""
        from matplotlib.figure import Figure

        from mmsense import style

        axes = ax or Figure(figsize=(6.5, 1 + 0.32 * len(self.words)), layout="constrained").subplots()
        places, colour = iter(range(len(self.words))), style.colour("metaconcepts")
        label = {"boxstyle": "round", "facecolor": "white", "edgecolor": colour}

        def draw(tree: Merge | str) -> tuple[float, float]:
            if isinstance(tree, str):
                return 0, next(places)
            (x1, y1), (x2, y2) = draw(tree.left), draw(tree.right)
            x, y = max(x1, x2) + 1, (y1 + y2) / 2
            axes.plot([x1, x, x, x2], [y1, y1, y2, y2], color=colour)
            axes.text(x, y, f"{tree.association:.2f}", ha="center", va="center", fontsize=8, bbox=label)
            return x, y

        depth, _ = draw(self.tree)
        axes.set_yticks(range(len(self.words)), self.words, parse_math=False)
        axes.set(xlim=(0, depth + 0.4), ylim=(len(self.words) - 0.5, -0.5), xticks=[])
        axes.set_xlabel("merges, from left to right, each with its association")
        axes.set_title("nearest: " + ", ".join(self.nearest(5).word), loc="left", fontsize=10, parse_math=False)
        axes.spines[:].set_visible(False)
        axes.tick_params(length=0)
        return axes.get_figure(root=True)  # type: ignore[return-value]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self.vector, dtype=dtype, copy=copy)

    def __repr__(self) -> str:
        return f"<Concept {self.tree}, near {', '.join(self.nearest(5).word)}>"

    def _repr_png_(self) -> bytes:
        picture = io.BytesIO()
        self.plot().savefig(picture, format="png", dpi=100)
        return picture.getvalue()
