"""Influence measures and checks of a model's assumptions."""

from linmod.diagnostics.assumptions import bptest, dwtest, shapiro_test
from linmod.diagnostics.box_cox import BoxCox, boxcox
from linmod.diagnostics.functional_form import resettest
from linmod.diagnostics.inflation import vif
from linmod.diagnostics.influence import (
    Influence,
    cooks_distance,
    covratio,
    dfbeta,
    dfbetas,
    dffits,
    hatvalues,
    rstandard,
    rstudent,
)
from linmod.diagnostics.levene import LeveneTest, levene_test
from linmod.diagnostics.measures import influence_measures
from linmod.diagnostics.outlying import OutlierTest, outlier_test
