# R's answers again, with errors put in of the size that rounding itself makes.

# Householder QR solves exactly a problem whose columns have each moved by a few units in
# the last place of their length. Any such problem is as good as the given one.
shaken <- function(x, w = 1) {
  if (!length(x) || !all(is.finite(x)) || !any(w > 0)) return(x)
  size <- sqrt(colMeans(w * as.matrix(x)^2))
  # A random move leaves a long column's mean alone, whereas R's sum of n rows drifts as sqrt(n).
  drift <- rep(rnorm(length(size)), each = NROW(x)) * sqrt(NROW(x) * w / mean(w)) / 8
  moves <- 2 * rnorm(length(x)) + drift
  noise <- seen$strength * .Machine$double.eps * moves * rep(size, each = NROW(x))
  x + noise * ifelse(w > 0, 1 / sqrt(w), 0)
}

# A basis is known only as well as its argument. Equal values stay equal.
nudged <- function(x) {
  if (!is.numeric(x)) return(x)
  values <- unique(as.vector(x))
  x * (1 + .Machine$double.eps * sample(-1:1, length(values), TRUE)[match(x, values)])
}

# A residual taken as y - Xb is rounded at the size of the terms that cancel in it. And b solves
# a problem whose columns have moved in every row, even where they are zero, and most where the
# weight is least.
with_rounded_residuals <- function(fit, x, w) {
  if (!fit$rank || !fit$df.residual) return(fit)
  b <- as.matrix(fit$coefficients)
  b <- ifelse(is.na(b), 0, abs(b))
  moved <- rep(sqrt(colMeans(w * x^2) %*% b^2), each = nrow(x)) * ifelse(w > 0, 1 / sqrt(w), 0)
  size <- drop(pmax(abs(x) %*% b, moved))
  fit$residuals <- fit$residuals + .Machine$double.eps / 2 * size * rnorm(length(size))
  # What R's long sums leave in the residuals of a perfect fit, another solver may not.
  left <- sqrt(colSums(w * as.matrix(fit$residuals)^2) / colSums(w * as.matrix(size)^2))
  perfect <- left < 1e-14 * sqrt(max(fit$df.residual / 1000, 1))
  if (any(perfect, na.rm = TRUE) && runif(1) < 0.5) {
    fit$residuals <- fit$residuals * rep(ifelse(perfect, sample(c(0, 1e-3), 1), 1), each = nrow(x))
  }
  fit
}

# Residuals and leverages that come from one decomposition share its errors, which then cancel
# in a standardized residual. A solver need not share them, so each gets a shake of its own.
solved_twice <- function(solve, x, y, w, ...) {
  kept <- x
  pinned <- !is.null(seen$aliased) && identical(colnames(x), names(seen$aliased))
  if (pinned) kept[, seen$aliased] <- 0
  once <- function() solve(shaken(kept, w), shaken(y, w), tol = if (pinned) 1e-14 else 1e-7, ...)
  fit <- once()
  again <- once()
  if (identical(fit$qr$pivot, again$qr$pivot) && fit$rank == again$rank) {
    fit$residuals <- again$residuals
  }
  with_rounded_residuals(fit, x, w)
}

# A row's effect on the coefficients is (X'WX)^-1 x w e / (1 - h). A solver that keeps only the
# triangle takes the row x from the design, where it does not share the triangle's errors.
# So it does for the leverage h.
shaken_influence <- function(model, ...) {
  found <- accurate_influence(model, ...)
  if (!model$rank) return(found)
  w <- rep_len(weights_of(model), length(model$residuals))
  kept <- seq_len(model$rank)
  x <- (shaken(model.matrix(model), w) * sqrt(w))[w > 0, model$qr$pivot[kept], drop = FALSE]
  triangle <- qr.R(model$qr)[kept, kept, drop = FALSE]
  used <- !is.na(found$wt.res)
  q <- backsolve(triangle, t(x), transpose = TRUE)
  found$hat[used] <- ifelse(found$hat[used] < 0.999, colSums(q^2), found$hat[used])
  # A row of zeros may get no leverage at all, and then does not count towards the cut-offs.
  if (runif(1) < 0.5) found$hat[found$hat < 1e-26] <- 0
  if (is.null(found$coefficients)) return(found)
  pull <- ifelse(found$hat < 1, found$wt.res / (1 - found$hat), 0)[used]
  found$coefficients[used, ] <- t(backsolve(triangle, q)) * pull
  found
}

shaken_solvers <- list(
  lm.influence = shaken_influence,
  lm.fit = function(x, y, ...) solved_twice(plain$lm.fit, x, y, 1, ...),
  lm.wfit = function(x, y, w, ...) {
    solved_twice(function(x, y, ...) plain$lm.wfit(x, y, w, ...), x, y, w, ...)
  }
)

# R has two ways to the same polynomials: a QR for the fit, and a recurrence for prediction.
by_either_route <- function(x, ...) {
  basis <- accurate_poly(x, ...)
  if (length(attr(basis, "coefs")$alpha) && runif(1) < 0.5) basis[] <- predict(basis, x)
  basis
}

nudged_bases <- list2env(parent = corrected_functions, list(
  poly = function(x, ...) by_either_route(nudged(x), ...),
  scale = function(x, ...) base::scale(nudged(x), ...),
  bs = function(x, ...) splines::bs(nudged(x), ...),
  ns = function(x, ...) splines::ns(nudged(x), ...)
))

# Where a column is on the edge of being aliased, every shake may choose other columns, and say
# nothing of how well the first choice is determined. So the even seeds hold that choice.
run_jittered <- function(request) {
  scope <- scope_of(request, corrected_functions)
  fit <- try(with_corrections(request, eval(str2lang(request$call), scope)), silent = TRUE)
  aliased <- if (inherits(fit, "lm")) is.na(as.matrix(coef(fit))[, 1])
  seen$shaking <- TRUE
  seen$strength <- request$strength
  on.exit(seen$aliased <- seen$shaking <- seen$wandering <- NULL)
  lapply(setNames(request$seeds, request$seeds), function(seed) {
    set.seed(seed)
    seen$wandering <- seed >= 16
    seen$aliased <- if (seed %% 2 == 0 && any(aliased)) aliased
    with_corrections(request, with_replaced(shaken_solvers, {
      answers(request, scope_of(request, nudged_bases))
    }))
  })
}

shaken_design <- function(x) {
  if (identical(colnames(x), names(seen$aliased)) && length(x)) x[, seen$aliased] <- 0
  shaken(x)
}

# A row's deviance is rounded at the size of the terms that cancel in it.
with_rounded_deviance <- function(family) {
  exact <- family$dev.resids
  counts <- grepl("binomial|poisson", family$family)
  if (!counts && family$family != "Gamma") return(family)
  family$dev.resids <- function(y, mu, wt) {
    size <- if (grepl("poisson", family$family)) y + mu else 1
    exact(y, mu, wt) + 2 * .Machine$double.eps * wt * size * rnorm(length(y))
  }
  family
}

# Near 1, a probability has few digits left for its distance from 1.
with_rounded_means <- function(family) {
  exact <- family$linkinv
  if (!grepl("binomial", family$family)) return(family)
  family$linkinv <- function(eta) {
    mean <- exact(eta)
    moved <- mean * (1 + .Machine$double.eps / 2 * sample(-1:1, length(mean), TRUE))
    ifelse(moved < 1, moved, mean)
  }
  family
}
