"""A figure as a table's cell."""

from qacap.study.statistics.jackknife import Figure

NO_FIGURE = "n/a"


def cell(figure: Figure | None, style: str = ".2f") -> str:
    """A value with its interval. `style` is a format such as .1% or +.2f."""
    if figure is None:
        return NO_FIGURE
    style = style.replace(".", "z.")
    if figure.low is None or figure.high is None:
        return f"{figure.value:{style}} (no interval)"
    return f"{figure.value:{style}} ({figure.low:{style}} to {figure.high:{style}})"
