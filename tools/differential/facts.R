# What the rules for noise and for deliberate differences need to know about the fit.

facts <- function(scope) {
  fit <- scope$fit
  if (is.null(fit)) return(list())
  w <- weights_of(fit)
  known <- function(value, or = NaN) tryCatch(as.double(value), error = function(error) or)
  list(
    rank = fit$rank, df = fit$df.residual,
    names = as.character(rownames(as.matrix(coef(fit)))),
    saturated = inherits(fit, "glm") && !fit$df.residual &&
      !grepl("binomial|poisson", fit$family$family),
    separated = any(fit$separated),
    errors = known(summary(fit)$coefficients[, 2]),
    size = known(max(sizes(fit))),
    exactness = known(exactness(fit, w)),
    condition = known(if (inherits(fit, "glm")) NaN else condition(fit)),
    gaps = known(if (anyNA(coef(fit))) gaps(fit, new_design(fit, scope), w), numeric()),
    own_gap = known(if (anyNA(coef(fit))) max(gaps(fit, model.matrix(fit), w)[w > 0]) else 0)
  )
}

weights_of <- function(fit) if (is.null(fit$weights)) 1 else fit$weights

# The size of the terms that cancel to give each residual.
sizes <- function(fit) {
  b <- as.matrix(coef(fit))
  b[is.na(b)] <- 0
  offset <- if (is.null(fit$offset)) 0 else as.vector(fit$offset)
  abs(model.matrix(fit)) %*% abs(b) + abs(fit$fitted.values) + abs(offset)
}

exactness <- function(fit, w) {
  min(sqrt(colSums(w * as.matrix(fit$residuals)^2) / pmax(colSums(w * sizes(fit)^2), 1e-300)))
}

# Of the kept columns, each scaled to length 1.
condition <- function(fit) {
  kept <- seq_len(fit$rank)
  triangle <- qr.R(fit$qr)[kept, kept, drop = FALSE]
  1 / rcond(t(t(triangle) / sqrt(colSums(triangle^2))), triangular = TRUE)
}

new_design <- function(fit, scope) {
  fit <- for_new_rows(fit, scope$d)
  right <- delete.response(terms(fit))
  frame <- model.frame(right, scope$new, na.action = na.pass, xlev = fit$xlevels)
  model.matrix(right, frame, contrasts.arg = fit$contrasts)
}

# How far each row is from obeying the relations between the fit's aliased columns.
gaps <- function(fit, rows, w) {
  x <- (model.matrix(fit) * sqrt(w / mean(w)))
  aliased <- is.na(as.matrix(coef(fit))[, 1])
  kept <- rows[, !aliased, drop = FALSE]
  relation <- qr.coef(qr(x[, !aliased, drop = FALSE], tol = 0), x[, aliased, drop = FALSE])
  size <- abs(kept) %*% abs(relation) + rep(sqrt(colMeans(x^2))[aliased], each = nrow(rows))
  apply(abs(rows[, aliased, drop = FALSE] - kept %*% relation) / pmax(size, 1e-300), 1, max)
}
