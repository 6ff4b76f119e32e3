# Separation, as the feasibility of a linear program, and the Wald tests that it takes away.

problem_of_fit <- function(fit) {
  offset <- if (is.null(fit$offset)) 0 * fit$y else fit$offset
  x <- model.matrix(fit)[, !is.na(coef(fit)), drop = FALSE]
  list(x = x, y = fit$y, w = fit$prior.weights, offset = offset, family = fit$family,
       reached = if (grepl("binomial", fit$family$family)) fit$deviance)
}

# The way in which each row's linear predictor could go to infinity and fit it, or zero.
escapes <- function(problem) {
  y <- problem$y
  link <- problem$family$link
  if (grepl("binomial", problem$family$family)) (y == 1 & link != "log") - (y == 0)
  else -(y == 0 & link == "log")
}

# Rows that some direction fits ever better, while it fits no row worse.
separated_rows <- function(problem) {
  signs <- escapes(problem)
  used <- problem$w > 0
  found <- logical(length(signs))
  if (!any(signs[used] != 0) || !ncol(problem$x)) return(found)
  # A fit with every row on its own side is the proof, however narrow the gap.
  if (all(signs[used] != 0) && isTRUE(problem$reached < 1e-3 * min(problem$w[used]))) return(used)
  parts <- qr(problem$x[used, , drop = FALSE], tol = 1e-11)
  basis <- matrix(0, length(signs), parts$rank)
  basis[used, ] <- qr.Q(parts)[, seq_len(parts$rank)]
  free <- null_space(basis[used & signs == 0, , drop = FALSE])
  rows <- signs * basis %*% free
  while (ncol(free) && any(open <- used & signs != 0 & !found)) {
    gains <- drop(rows %*% best_direction(rows[open, , drop = FALSE]))
    if (!any(open & gains > 1e-7)) break
    found <- found | (open & gains > 1e-7)
  }
  found
}

# A direction b with Ab >= 0 and a positive sum, or zero if there is none. By Farkas' lemma it is
# the residual of the nonnegative least-squares fit of -A'1 on A' (Lawson and Hanson, 1974).
best_direction <- function(rows) {
  aim <- -colSums(rows)
  shares <- numeric(nrow(rows))
  for (round in seq_len(10 * ncol(rows))) {
    b <- drop(crossprod(rows, shares)) - aim
    gains <- drop(rows %*% b)
    if (min(gains) > -1e-10) return(b)
    shares <- nonnegative_fit(rows, aim, shares, replace(shares > 0, which.min(gains), TRUE))
  }
  if (min(gains) < -1e-8) note_doubt("the search for separation did not settle")
  b
}

nonnegative_fit <- function(rows, aim, shares, active) {
  repeat {
    wanted <- 0 * shares
    fit <- plain$lm.fit(t(rows[active, , drop = FALSE]), aim, tol = 1e-12)
    wanted[active] <- zero_if_aliased(fit)
    if (all(wanted >= 0)) return(wanted)
    room <- ifelse(wanted < 0, shares / (shares - wanted), Inf)
    shares <- replace(pmax(shares + min(room) * (wanted - shares), 0), which.min(room), 0)
    if (!any(active <- shares > 0)) return(shares)
  }
}

null_space <- function(x) {
  if (!length(x)) return(diag(ncol(x)))
  parts <- svd(x, nu = 0, nv = ncol(x))
  parts$v[, seq_len(ncol(x)) > sum(parts$d > 1e-9), drop = FALSE]
}

# Whether the rows that are not separated leave each row of `combinations` undetermined.
diverges <- function(fit, combinations = diag(length(coef(fit)))) {
  none <- logical(nrow(combinations))
  if (!inherits(fit, "glm") || !any(fit$separated)) return(none)
  problem <- problem_of_fit(fit)
  used <- problem$w > 0
  parts <- qr(problem$x[used, , drop = FALSE], tol = 0)
  free <- null_space(qr.Q(parts)[!fit$separated[used], , drop = FALSE])
  kept <- combinations[, !is.na(coef(fit)), drop = FALSE]
  rows <- t(backsolve(qr.R(parts), t(kept), transpose = TRUE))
  # The directions are known only as well as the orthonormal basis is.
  lengths <- sqrt(colSums(qr.R(parts)^2))
  noise <- max(1e-9, 1e-15 * kappa(sweep(qr.R(parts), 2, lengths, "/"), exact = TRUE))
  if (isTRUE(seen$wandering)) noise <- 10^runif(1, -13, log10(noise) + 1)
  found <- (rowSums((rows %*% free)^2) > noise^2 * rowSums(rows^2)) %in% TRUE
  if (any(found)) note_deliberate("under separation, what diverges has no Wald test")
  found
}

without_wald_tests <- function(found, fit) {
  if (!fit$rank && fit$family$family %in% c("binomial", "poisson")) {
    note_fault("a fit of rank zero heads its tests t, though the dispersion is known")
    colnames(found$coefficients)[3:4] <- c("z value", "Pr(>|z|)")
  }
  lost <- diverges(fit)[!is.na(coef(fit))]
  found$coefficients[lost, -1] <- NaN
  for (part in intersect(c("cov.unscaled", "cov.scaled", "correlation"), names(found))) {
    found[[part]][lost, ] <- found[[part]][, lost] <- NaN
  }
  if (any(lost)) seen$evidence$diverging <- rownames(found$coefficients)[lost]
  found
}

corrected_vcov <- function(fit) {
  found <- vcov(fit)
  lost <- diverges(fit)
  found[lost, ] <- found[, lost] <- NaN
  found
}
