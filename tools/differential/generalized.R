# The true answers about a glm: R's, with linmod's choices made and with R's faults put right.

corrected_glm <- function(...) {
  call <- match.call(stats::glm, sys.call(), envir = parent.frame())
  call[[1]] <- quote(stats::glm)
  frame <- eval(replace(call, "method", "model.frame"), parent.frame())
  inspect_response(frame, eval(call$family))
  fit <- eval(call, parent.frame())
  fit$call[[1]] <- quote(glm)
  # If every row is far from its limit, the score equations themselves rule separation out.
  near <- !fit$converged || any(abs(fit$y - fit$fitted.values)[fit$y %in% 0:1] < 0.02)
  if (near) fit$separated <- separated_rows(problem_of_fit(fit))
  if (!attr(fit$terms, "intercept") && fit$family$link == "sqrt" && any(fit$offset < 0)) {
    note_fault("the null deviance squares a negative offset, which the link does not allow")
    fit$null.deviance <- NaN
  }
  fit <- with_null_of_used_rows(fit)
  scope <- environment(fit$terms)
  if (!is.null(scope$fit)) inspect_rows(scope$fit$model, fit$model)
  with_row_names(with_own_response(with_finite_aic(with_own_trials(fit))), scope)
}

with_null_of_used_rows <- function(fit) {
  used <- fit$prior.weights > 0
  eta <- problem_of_fit(fit)$offset
  intercept <- attr(fit$terms, "intercept")
  if (all(used) || !is.na(fit$null.deviance) || intercept && any(eta != 0)) return(fit)
  if (fit$family$link == "sqrt" && any(eta < 0)) return(fit)
  mean <- if (intercept) eta + weighted.mean(fit$y, fit$prior.weights) else fit$family$linkinv(eta)
  shares <- fit$family$dev.resids(fit$y, mean, fit$prior.weights)[used]
  if (!anyNA(shares)) note_fault("a row of weight zero makes the null deviance NaN")
  replace(fit, "null.deviance", sum(shares))
}

inspect_response <- function(frame, family) {
  if (is.function(family)) family <- family()
  y <- model.response(frame)
  w <- model.weights(frame)
  if (length(w) && !any(w > 0) || is.matrix(y) && !any(y > 0)) seen$evidence$no_weight <- TRUE
  if (is.factor(y) && nlevels(y) != 2) seen$evidence$not_two_levels <- TRUE
  bare <- family$family == "binomial" && is.numeric(y) && !is.matrix(y) && is.null(w)
  if (bare && any(y > 0 & y < 1)) seen$evidence$proportions <- TRUE
}

with_own_response <- function(fit) {
  y <- model.response(fit$model)
  binomial <- grepl("binomial", fit$family$family)
  if (!binomial || is.matrix(y) || all(fit$prior.weights > 0)) return(fit)
  note_fault("a binomial response of weight zero is taken to be 0")
  fit$y[] <- if (is.factor(y)) y != levels(y)[1] else y
  fit$residuals <- (fit$y - fit$fitted.values) / fit$family$mu.eta(fit$linear.predictors)
  fit
}

with_own_trials <- function(fit) {
  y <- model.response(fit$model)
  w <- model.weights(fit$model)
  if (fit$family$family != "binomial" || !is.matrix(y) || !length(w)) return(fit)
  if (any(rowSums(y) > 1) || all(w == round(w))) return(fit)
  note_fault("the AIC rounds the weights of cbind, if no row has two trials")
  fit$aic <- 2 * fit$rank - 2 * sum(w * dbinom(y[, 1], rowSums(y), fit$fitted.values, log = TRUE))
  fit
}

with_finite_aic <- function(fit) {
  used <- fit$prior.weights > 0
  if (!fit$family$family %in% c("gaussian", "poisson") || all(used)) return(fit)
  note_deliberate("rows of weight zero have no part in the AIC")
  w <- fit$prior.weights[used]
  fit$aic <- fit$family$aic(fit$y[used], 1, fit$fitted.values[used], w, fit$deviance) + 2 * fit$rank
  fit
}

# Each limit is where the deviance, with that coefficient in the offset, has risen by the cut-off.
solved_limits <- function(fit, level = 0.95) {
  note_deliberate("profile limits are solved, not interpolated")
  limits <- confint.default(fit, level = level)
  limits[] <- NA
  found <- summary(fit)
  kept <- which(!is.na(coef(fit)))
  if (!is_concave(fit$family)) seen$evidence$several_maxima <- TRUE
  if (!isTRUE(found$dispersion > 0)) return(limits)
  rise <- qchisq(level, 1) * found$dispersion
  errors <- found$coefficients[, 2] * sqrt(qchisq(level, 1))
  for (at in seq_along(kept)) {
    limits[kept[at], ] <- vapply(c(-1, 1) * errors[at], solved_limit, 0, fit, at, rise)
  }
  limits
}

# Whether the log-likelihood is concave in the linear predictor, and so has one maximum.
is_concave <- function(family) {
  switch(family$family,
    gaussian = family$link == "identity",
    Gamma = family$link != "identity",
    inverse.gaussian = family$link %in% c("1/mu^2", "inverse"),
    family$link != "cauchit"
  )
}

# NA if R cannot follow the profile that far. Then there is no true answer.
solved_limit <- function(stride, fit, at, rise) {
  problem <- problem_of_fit(fit)
  best <- coef(fit)[!is.na(coef(fit))]
  start <- best[-at]
  excess <- function(value) {
    held <- replace(problem, c("x", "offset"), list(
      problem$x[, -at, drop = FALSE], problem$offset + value * problem$x[, at]
    ))
    found <- least_deviance(held, start + (best[at] - value) * shares)
    found - fit$deviance - rise
  }
  shares <- if (length(start)) {
    zero_if_aliased(plain$lm.wfit(problem$x[, -at, drop = FALSE], problem$x[, at], fit$weights))
  }
  if (any(fit$separated) && diverges(fit)[!is.na(coef(fit))][at]) return(NA)
  tryCatch({
    far <- 1.2
    while (excess(best[at] + far * stride) < 0) stopifnot((far <- far * 1.5) < 100)
    uniroot(excess, best[at] + c(0, far * stride), tol = 1e-10 * abs(stride))$root
  }, error = function(error) NA)
}

least_deviance <- function(problem, b) {
  if (!ncol(problem$x)) return(deviance_at(problem, numeric()))
  if (is.nan(old <- deviance_at(problem, b))) old <- deviance_at(problem, b <- flat_start(problem))
  for (iteration in 1:100) {
    step <- scoring_step(problem, b)
    for (halvings in 0:30) {
      if (isTRUE((new <- deviance_at(problem, step)) <= old + 1e-12 * old)) break
      step <- (step + b) / 2
    }
    if (halvings < 3 && old - new < 1e-12 * old) {
      means <- problem$family$linkinv(eta_at(problem, step))
      stopifnot(!is_on_edge(list(family = problem$family, fitted.values = means, y = problem$y)))
      return(new)
    }
    stopifnot(halvings < 30)
    b <- step
    old <- new
  }
  stop("no convergence")
}

corrected_anova <- function(...) {
  table <- Anova(...)
  if (any(table[[1]] < 0, na.rm = TRUE)) note_fault("Anova gives a statistic below zero")
  for (name in intersect(names(table), c("LR Chisq", "Sum Sq", "F value"))) {
    table[[name]] <- pmax(table[[name]], 0)
  }
  if (table["Residuals", "Df"] %in% 0) {
    note_fault("Anova's F is a number, though no degrees of freedom remain")
    table$`F value`[which(table$Df > 0)] <- NaN
  }
  table
}

corrected_confint <- function(fit, ...) {
  if (inherits(fit, "glm")) solved_limits(fit, ...) else by_position(stats::confint, fit, ...)
}

corrected_tidy <- function(fit, ...) {
  if (inherits(fit, "glm")) tidy_glm(fit, ...) else by_position(broom::tidy, fit, ...)
}

tidy_glm <- function(fit, conf.int, conf.level, exponentiate) {
  found <- by_position(broom::tidy, fit, exponentiate = exponentiate)
  found[diverges(fit), c("std.error", "statistic", "p.value")] <- NaN
  if (!conf.int) return(found)
  limits <- (if (exponentiate) exp else identity)(solved_limits(fit, conf.level))
  cbind(found, conf.low = limits[, 1], conf.high = limits[, 2])
}

# The errors of predictions that diverge. `rows` is their design.
without_errors <- function(found, fit, rows) {
  if (!any(fit$separated) || !is.list(found)) return(found)
  if (!is.matrix(found$se.fit)) {
    found$se.fit[diverges(fit, rows)] <- NaN
    return(found)
  }
  x <- model.matrix(fit)
  if (attr(fit$terms, "intercept")) rows <- sweep(rows, 2, colMeans(x))
  for (term in seq_len(ncol(found$se.fit))) {
    own <- rows
    own[, attr(x, "assign") != term] <- 0
    found$se.fit[diverges(fit, own), term] <- NaN
  }
  found
}

# Past 30, R's inverse logit jumps from 1e-13 to 2e-16.
with_smooth_logit <- function(family) {
  if (family$link != "logit") return(family)
  family$linkinv <- inverse <- function(eta) {
    if (any(abs(eta) > 30, na.rm = TRUE)) note_fault("the inverse logit jumps at 30")
    replace(eta, TRUE, 1 / (1 + exp(-pmin.int(pmax.int(eta, -36), 36))))
  }
  family$mu.eta <- function(eta) (mean <- inverse(eta)) * (1 - mean)
  family
}

note_zero_weights <- function(fit) {
  if (any(fit$prior.weights == 0)) note_fault("a glm's criteria count rows of weight zero")
}

counted_log_lik <- function(object, ...) {
  note_zero_weights(object)
  # R takes it back out of the AIC, so it is rounded at that size.
  if (isTRUE(seen$shaking)) object$aic <- nudged(object$aic)
  structure(plain$logLik.glm(object), nobs = nobs(object))
}

counted_aic <- function(fit, scale = 0, k = 2, ...) {
  note_zero_weights(fit)
  c(fit$rank, fit$aic + (k - 2) * fit$rank)
}

# predict tests the triangle for rank again, more strictly than glm did.
trusting_predict <- plain$predict.lm
environment(trusting_predict) <- list2env(parent = asNamespace("stats"), list(
  colMeans = function(x, ...) (if (isTRUE(seen$shaking)) nudged else identity)(colMeans(x, ...)),
  qr.solve = function(a) tryCatch(qr.solve(a), error = function(error) {
    note_fault("predict finds singular a fit that glm found of full rank")
    backsolve(a, diag(nrow(a)))
  })
))

# broom fails on rows of weight zero. Its values for them are those that it gives for lm.
augment_glm <- function(fit, type.predict) {
  own <- complete(fit)
  used <- own$prior.weights > 0
  if (all(used)) return(added(broom::augment(own, type.predict = type.predict)))
  note_fault("augment fails on a glm with rows of weight zero")
  found <- cbind(.fitted = predict(own, type = type.predict), .resid = residuals(own), .hat = 0,
                 .sigma = 0, .cooksd = 0, .std.resid = NA)
  found[used, -(1:2)] <- c(hatvalues(own), influence(own)$sigma, cooks.distance(own),
                           rstandard(own))
  found
}
