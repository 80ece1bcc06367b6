"""One look for every figure. The colours are Okabe and Ito's and Paul Tol's, made for colour-blind readers."""

import matplotlib as mpl
from cycler import cycler

BLUE, ORANGE, GREEN, RED, PURPLE, SKY = "#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9"
GREY, INK = "#999999", "#222222"
PALETTE = [BLUE, ORANGE, GREEN, RED, PURPLE, SKY, "#332288", "#999933"]
_METHODS = {
    "random": "#CCCCCC",
    "lesk": "#777777",
    "static": GREY,
    "average": ORANGE,
    "metaconcepts": PURPLE,
    "cbow": SKY,
    "sgns": "#44AA99",
    "pos": "#DDCC77",
    "mssg": "#999933",
    "topic": "#882255",
    "context-words": BLUE,
    "context-words+pos": "#332288",
    "hybrid": RED,
    "paper": INK,
}


def colour(method: str) -> str:
    """A method's colour in every figure; green for a newcomer."""
    return _METHODS.get(method, GREEN)


def use() -> None:
    mpl.rcParams.update(
        {
            "figure.figsize": (7.5, 4),
            "figure.dpi": 100,
            "figure.constrained_layout.use": True,
            "savefig.dpi": 120,
            "font.size": 10,
            "axes.titlesize": 11,
            "axes.titlelocation": "left",
            "axes.spines.top": False,
            "axes.spines.right": False,
            "axes.axisbelow": True,
            "axes.prop_cycle": cycler(color=PALETTE),
            "grid.color": "#E5E5E5",
            "legend.frameon": False,
            "text.parse_math": False,  # a dollar sign in somebody's sentence is a dollar sign
            "axes.formatter.use_mathtext": False,
        }
    )
