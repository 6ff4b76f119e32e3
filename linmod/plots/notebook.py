"""A figure that a notebook shows once. Importing this module imports matplotlib."""

import matplotlib.pyplot as plt
from matplotlib.figure import Figure


class PlotFigure(Figure):
    """A notebook shows a cell's last value, and then every figure that pyplot still has open."""

    def _repr_mimebundle_(self, include: object = None, exclude: object = None) -> None:
        """IPython calls this as it shows the figure, which is then no longer left open."""
        # Under any other backend, closing the figure would close its window or its widget.
        if "inline" in plt.get_backend():
            plt.close(self)
