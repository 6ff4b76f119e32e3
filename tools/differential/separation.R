# Separation, by linear programming, and the Wald tests and limits that follow from it.

problem_of_fit <- function(fit) {
  offset <- if (is.null(fit$offset)) 0 * fit$y else fit$offset
  x <- model.matrix(fit)[, !is.na(coef(fit)), drop = FALSE]
  list(x = x, y = fit$y, w = fit$prior.weights, offset = offset, family = fit$family)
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
  parts <- qr(problem$x[used, , drop = FALSE], tol = 1e-11)
  basis <- matrix(0, length(signs), parts$rank)
  basis[used, ] <- qr.Q(parts)[, seq_len(parts$rank)]
  free <- null_space(basis[used & signs == 0, , drop = FALSE])
  rows <- round(signs * basis %*% free, 11)
  while (ncol(free) && any(open <- used & signs != 0 & !found)) {
    gains <- drop(rows %*% best_direction(unique(rows[open, , drop = FALSE])))
    if (!any(open & gains > 1e-6)) break
    found <- found | (open & gains > 1e-6)
  }
  found
}

# Maximise the sum of Ab, with Ab >= 0 and b in a box. The slack is for the rounding of A.
best_direction <- function(rows) {
  both <- cbind(rows, -rows)
  sides <- rep(c(">=", "<="), dim(both))
  limits <- rep(c(-1e-10, 1), dim(both))
  found <- lpSolve::lp("max", colSums(both), rbind(both, diag(ncol(both))), sides, limits,
                       scale = 0, timeout = 10L)
  drop(matrix(found$solution, ncol = 2) %*% c(1, -1))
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
  found <- (rowSums((rows %*% free)^2) > 1e-14 * rowSums(rows^2)) %in% TRUE
  if (any(found)) note_deliberate("under separation, what diverges has no Wald test")
  found
}

without_wald_tests <- function(found, fit) {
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
