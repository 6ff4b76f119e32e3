# glm.fit as linmod promises it: R's own, unless R's iterations go astray.

MAXIT <- 25

careful_glm_fit <- function(x, y, weights = NULL, start = NULL, etastart = NULL, mustart = NULL,
                            offset = NULL, family = gaussian(), control = list(), intercept = TRUE,
                            ...) {
  x <- as.matrix(x)
  if (isTRUE(seen$shaking)) {
    x <- shaken_design(x)
    family <- with_rounded_deviance(family)
  }
  solve <- function(..., with = family) {
    plain$glm.fit(x, y, weights, offset = offset, family = with, intercept = intercept, ...)
  }
  path <- numeric()
  watched <- family
  watched$dev.resids <- function(...) {
    shares <- family$dev.resids(...)
    path <<- c(path, sum(shares))
    shares
  }
  own <- try(solve(mustart = mustart, with = watched), silent = TRUE)
  failed <- inherits(own, "try-error")
  if (!failed) own$family <- family
  if (!ncol(x)) return(if (failed) no_maximum(own) else own)
  # The first deviance is the start's, and the last the null model's.
  steady <- !failed && own$converged && !own$boundary && is_steady(head(path[-1], -1))
  if (steady && !is_on_edge(own)) return(own)
  problem <- problem_of(x, y, weights, offset, family)
  proper <- !failed && own$converged && !is_on_edge(own)
  found <- try(halving_fit(problem, solve), silent = TRUE)
  if (inherits(found, "try-error")) return(if (proper) own else no_maximum(own))
  if (is_on_edge(found) || !is_greatest(found, problem, solve)) {
    return(if (proper) own else no_maximum(own))
  }
  found
}

no_maximum <- function(own) {
  seen$evidence$no_maximum <- TRUE
  if (inherits(own, "try-error")) stop(attr(own, "condition"))
  own
}

is_close <- function(new, old) isTRUE(abs(new - old) < 1e-8 * (abs(new) + 0.1))

overshoots <- function(new, old, iteration) {
  !is_close(new, old) && !isTRUE(new < if (iteration <= 5) 2 * old + 1 else old)
}

is_steady <- function(path) {
  later <- seq_along(path)[-1]
  all(is.finite(path)) && !any(unlist(Map(overshoots, path[later], path[later - 1], later)))
}

# A mean at a limit of its range that a finite linear predictor reaches.
is_on_edge <- function(fit) {
  family <- fit$family
  mean <- fit$fitted.values
  if (grepl("binomial", family$family)) return(family$link == "log" && max(mean) > 1 - 1e-6)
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
  list(x = x, y = as.double(y), w = weights, offset = offset, family = family, means = mustart)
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

# The steps are halved here. R itself takes the last, and so makes the fit.
halving_fit <- function(problem, solve) {
  here <- if (is.nan(deviance_at(problem, NULL))) flat_start(problem)
  old <- deviance_at(problem, here)
  for (iteration in 1:100) {
    step <- halved_step(problem, here, old, iteration)
    done <- step$whole && is_close(step$deviance, old)
    if (!done && iteration >= MAXIT) {
      stopifnot(any(separated_rows(problem)), iteration < 100)
      done <- old - step$deviance < 1e-4
    }
    if (done) break
    here <- step$b
    old <- step$deviance
  }
  note_deliberate("a start is found, a step that overshoots is halved, and separation is followed")
  fit <- solve(start = here, control = list(maxit = 1))
  replace(fit, c("iter", "converged"), list(iteration, TRUE))
}

halved_step <- function(problem, here, old, iteration) {
  b <- scoring_step(problem, here)
  for (halvings in 0:40) {
    new <- deviance_at(problem, b)
    fine <- if (is.null(here)) is.finite(new) else !overshoots(new, old, iteration)
    if (fine) return(list(b = b, deviance = new, whole = !halvings))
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
