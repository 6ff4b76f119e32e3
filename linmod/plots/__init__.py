"""Plots. matplotlib is imported when the first is drawn."""

from linmod.plots.added import av_plots
from linmod.plots.components import cr_plots, termplot
from linmod.plots.curvature import residual_plots
from linmod.plots.dispatch import plot
from linmod.plots.fitted import plot_fit
from linmod.plots.outliers import influence_plot, qq_plot
from linmod.plots.scatterplot import scatter
from linmod.plots.sse import plot_sse
