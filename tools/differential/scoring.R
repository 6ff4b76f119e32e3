# glm.fit as linmod promises it: R's own, unless R's iterations go astray.

MAXIT <- 25

careful_glm_fit <- function(x, y, weights = NULL, start = NULL, etastart = NULL, mustart = NULL,
                            offset = NULL, family = gaussian(), control = list(), intercept = TRUE,
                            ...) {
  x <- as.matrix(x)
  family <- with_smooth_logit(family)
  if (isTRUE(seen$shaking)) {
    x <- shaken_design(x)
    family <- with_rounded_deviance(with_rounded_means(family))
  }
  solve <- function(..., with = family) {
    plain$glm.fit(x, y, weights, offset = offset, family = with, intercept = intercept, ...)
  }
  if (length(mustart)) note_deliberate("the null model of a fit with an offset starts afresh")
  path <- numeric()
  watched <- family
  watched$dev.resids <- function(y, mu, wt) {
    shares <- family$dev.resids(y, mu, wt)
    path <<- c(path, if (family$validmu(mu) && !any(family$variance(mu) <= 0)) sum(shares) else NaN)
    shares
  }
  own <- try(solve(with = watched), silent = TRUE)
  failed <- inherits(own, "try-error")
  if (!failed) own$family <- family
  if (failed && !ncol(x) && family$family == "gaussian") {
    note_fault("a fit with no coefficients asks for starting values")
    own <- try(solve(mustart = rep(1, NROW(y))), silent = TRUE)
    failed <- inherits(own, "try-error")
  }
  if (!ncol(x)) {
    valid <- !failed && is.finite(own$deviance) && all(family$variance(own$fitted.values) > 0)
    return(if (valid) own else no_maximum(own))
  }
  problem <- problem_of(x, y, weights, offset, family)
  if (!failed && grepl("binomial", family$family)) problem$reached <- own$deviance
  proper <- !failed && own$converged && !is_astray(own$deviance, path_of(own, path), problem)
  # Extreme weights can hide a relation between columns from R, or feign one.
  parts <- qr(x[problem$w > 0, , drop = FALSE], tol = 1e-11)
  proper <- proper && !(own$rank < parts$rank && any(separated_rows(problem)))
  # With tiny weights or units, the 0.1 in R's test of convergence swamps the deviance.
  proper <- proper && (problem$floor == 0.1 || !any(problem$w > 0))
  if (isTRUE(seen$wandering) && any(separated_rows(problem))) {
    proper <- FALSE
    problem$settled <- 10^runif(1, -11, -4)
  }
  if (proper) return(if (is_on_edge(own)) no_maximum(own) else own)
  x[, parts$pivot[seq_len(ncol(x)) > parts$rank]] <- 0
  problem$x <- x
  rise <- if (length(problem$settled)) sample(c(0, Inf), 1) else Inf
  found <- try(halving_fit(problem, solve, rise), silent = TRUE)
  if (inherits(found, "try-error")) found <- try(halving_fit(problem, solve, 0), silent = TRUE)
  if (inherits(found, "try-error") || !is_greatest(found, problem, solve)) {
    if (is.null(mustart)) return(no_maximum(own))
    note_deliberate("a null model with no maximum has NaN for its deviance")
    return(list(deviance = NaN, converged = TRUE))
  }
  note_deliberate("where R's iterations fail or go astray, others find the maximum")
  if (is_on_edge(found)) no_maximum(found) else found
}

# The first deviance is the start's, and the last the null model's. A step that R halved for
# leaving the range of the link may have had valid means, so such a path proves nothing.
path_of <- function(fit, deviances) if (length(deviances) == fit$iter + 2) head(deviances[-1], -1)

no_maximum <- function(own) {
  seen$evidence$no_maximum <- TRUE
  if (inherits(own, "try-error")) stop(attr(own, "condition"))
  own
}

is_close <- function(new, old, problem) {
  isTRUE(abs(new - old) < 1e-8 * (abs(new) + problem$floor))
}

# Whether the iterations ended above a point that they had passed, or above the flat start.
is_astray <- function(deviance, path, problem) {
  flat <- tryCatch(deviance_at(problem, flat_start(problem)), error = function(error) NaN)
  any(deviance - c(path, flat) > 1e-6 * (abs(deviance) + 0.1), na.rm = TRUE)
}

# A mean at a limit of its range, other than by separation.
is_on_edge <- function(fit) {
  family <- fit$family
  mean <- fit$fitted.values
  if (grepl("binomial", family$family)) return(family$link == "log" && max(mean) > 1 - 1e-6)
  if (family$family == "gaussian") {
    return(family$link != "identity" && min(abs(mean)) < 1e-10 * max(abs(c(mean, fit$y))))
  }
  grepl("poisson", family$family) && family$link != "log" && min(mean) < 1e-6 * max(mean, 1)
}

# The response as numbers, with its weights and the means that R starts from.
problem_of <- function(x, y, weights, offset, family) {
  nobs <- NROW(y)
  if (is.null(weights)) weights <- rep(1, nobs)
  if (is.null(offset)) offset <- numeric(nobs)
  mustart <- y
  etastart <- start <- NULL
  if (family$family != "gaussian") eval(family$initialize)
  list(x = x, y = as.double(y), w = weights, offset = offset, family = family, means = mustart,
       floor = deviance_floor(as.double(y), weights, family))
}

deviance_floor <- function(y, w, family) {
  linear <- family$family == "gaussian" && family$link == "identity"
  continuous <- !linear && !grepl("binomial|poisson", family$family) && any(w > 0)
  spread <- if (continuous && diff(range(y[w > 0])) > 0) {
    sum(family$dev.resids(y, rep(weighted.mean(y, w), length(y)), w))
  }
  min(0.1, 1e3 * c(max(w), spread))
}

eta_at <- function(problem, b) {
  if (is.null(b)) problem$family$linkfun(problem$means) else drop(problem$x %*% b) + problem$offset
}

deviance_at <- function(problem, b) {
  family <- problem$family
  eta <- eta_at(problem, b)
  mean <- family$linkinv(eta)
  valid <- all(is.finite(c(eta, mean))) && family$valideta(eta) && family$validmu(mean)
  if (valid && all(family$variance(mean) > 0)) sum(family$dev.resids(problem$y, mean, problem$w))
  else NaN
}

zero_if_aliased <- function(fit) ifelse(is.na(fit$coefficients), 0, fit$coefficients)

scoring_step <- function(problem, b) {
  family <- problem$family
  eta <- eta_at(problem, b)
  mean <- family$linkinv(eta)
  slope <- family$mu.eta(eta)
  aim <- eta - problem$offset + (problem$y - mean) / slope
  weights <- problem$w * slope^2 / family$variance(mean)
  zero_if_aliased(plain$lm.wfit(problem$x, aim, weights, tol = 1e-11))
}

# The coefficients that come nearest to giving every row the mean response.
flat_start <- function(problem) {
  level <- problem$family$linkfun(weighted.mean(problem$y, problem$w))
  zero_if_aliased(plain$lm.fit(problem$x, level - problem$offset, tol = 1e-11))
}

# A step may raise the deviance by under `rise`. R itself takes the last, and so makes the fit.
halving_fit <- function(problem, solve, rise) {
  path <- numeric()
  here <- if (!rise || is.nan(deviance_at(problem, NULL))) flat_start(problem)
  old <- deviance_at(problem, here)
  for (iteration in 1:100) {
    step <- halved_step(problem, here, old, rise)
    done <- step$whole && is_close(step$deviance, old, problem)
    if (length(problem$settled)) {
      # On the way to infinity, one place to stop is as good as another.
      done <- step$whole && abs(old - step$deviance) < problem$settled
    } else if (!done && iteration >= MAXIT) {
      stopifnot(any(separated_rows(problem)), iteration < 100)
      done <- old - step$deviance < 1e-4
    }
    if (done || is_last_of_full_rank(problem, here, step, old)) break
    here <- step$b
    path[iteration] <- old <- step$deviance
  }
  # After a second start, the iterations that are allowed may be too few to show separation.
  if (!rise && iteration >= MAXIT) seen$evidence$no_maximum <- TRUE
  stopifnot(!is_astray(step$deviance, path, problem))
  fit <- solve(start = here, control = list(maxit = 1))
  replace(fit, c("iter", "converged"), list(iteration, TRUE))
}

is_last_of_full_rank <- function(problem, here, step, old) {
  rank <- function(b) sum(scoring_step(problem, b) != 0)
  old - step$deviance < 1e-4 && rank(step$b) < rank(here) && any(separated_rows(problem))
}

halved_step <- function(problem, here, old, rise) {
  b <- scoring_step(problem, here)
  for (halvings in 0:40) {
    new <- deviance_at(problem, b)
    if (is_close(new, old, problem) || isTRUE(new < old + rise)) return(list(b = b, deviance = new, whole = !halvings))
    b <- (b + if (is.null(here)) flat_start(problem) else here) / 2
  }
  stop("no valid step")
}

# The proof of that path: R, converged tightly from its end, finds no better fit.
is_greatest <- function(fit, problem, solve) {
  if (any(separated_rows(problem))) return(TRUE)
  control <- list(epsilon = 1e-13, maxit = 100)
  tight <- try(solve(start = zero_if_aliased(fit), control = control), silent = TRUE)
  inherits(tight, "try-error") || fit$deviance - tight$deviance < 1e-6 * (fit$deviance + 0.1)
}
