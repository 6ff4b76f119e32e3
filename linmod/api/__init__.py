"""What users call to fit a model, and what they get."""

from linmod.api.fits import (
    AnovaModel,
    FixedEffectsModel,
    GeneralizedLinearModel,
    LinearModel,
    StratifiedModel,
)
from linmod.api.fitting import aov, feols, glm, lm
from linmod.api.searching import regsubsets
