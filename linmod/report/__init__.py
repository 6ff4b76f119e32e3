"""R's number formats and table layout, typed columns, and exports. No statistics."""

from linmod.report.collation import sort_key
from linmod.report.layout import display_width, matrix
from linmod.report.numbers import format_g, format_number, format_numbers, format_p_values
from linmod.report.plottable import NamedPanels, OnePanel, draw_panel, draw_panels
from linmod.report.printers import (
    CoefficientMatrix,
    CoefficientTable,
    Correlations,
    NamedRow,
    NamedVector,
    TestTable,
)
from linmod.report.report import Prose, Report, Section, TableReport
from linmod.report.rounding import round_decimals, signif, zapsmall
from linmod.report.short_names import abbreviate
from linmod.report.tables import Column, NumberTable, Role
from linmod.report.text_tables import TextColumn, TextTable, format_decimals, paper_p_value
