# R's own faults, put right by asking it the same question in a form that it answers well.

# Each polynomial is the one before times x, made orthogonal to all before it, twice over.
accurate_contr_poly <- function(n, ...) {
  codes <- plain$contr.poly(n, ...)
  size <- nrow(codes)
  if (ncol(codes) != size - 1) return(codes)
  if (size < 10) return(with_exact_zeros(codes))
  x <- seq_len(size) - (size + 1) / 2
  basis <- matrix(1 / sqrt(size), size)
  for (degree in seq_len(size - 1)) {
    column <- x * basis[, degree]
    for (pass in 1:2) column <- column - basis %*% crossprod(basis, column)
    basis <- cbind(basis, column / sqrt(sum(column^2)))
  }
  if (max(abs(codes - basis[, -1])) < 1e-14) return(with_exact_zeros(codes))
  note_fault("contr.poly loses its accuracy at high degrees")
  codes[] <- basis[, -1]
  with_exact_zeros(codes)
}

# In an interaction, a column of nothing but these errors would get a coefficient near 1e16.
with_exact_zeros <- function(codes) {
  stray <- codes != 0 & abs(codes) < 1e-15
  if (any(stray)) note_fault("contr.poly has rounding errors in place of zeros")
  replace(codes, stray, 0)
}

# Where the last power of x is all but aliased, poly skips its reflection and gives another column.
accurate_poly <- function(x, ...) {
  careful <- stats::poly
  environment(careful) <- list2env(parent = asNamespace("stats"), list(qr = function(powers) {
    found <- qr(powers, tol = 0)
    if (qr(powers)$rank < found$rank) note_fault("poly fails where the powers are nearly aliased")
    found
  }))
  careful(x, ...)
}

with_row_names <- function(fit, scope) {
  lost <- grepl("^NA([.][0-9]+)?$", names(fit$na.action))
  if (!any(lost) || !inherits(fit$na.action, "exclude")) return(fit)
  chosen <- eval(fit$call$subset, scope$d, scope)
  if (!is.logical(chosen)) return(fit)
  note_fault("rows where the subset is NA lose their names")
  names(fit$na.action) <- rownames(scope$d)[is.na(chosen) | chosen][fit$na.action]
  fit
}

mended_at_rank_zero <- function(fit) {
  if (fit$rank) return(fit)
  note_fault("a fit of rank zero fails, or ignores new rows or zero weights")
  if (length(fit$weights)) fit$df.residual <- sum(fit$weights > 0)
  if (inherits(fit, "mlm")) colnames(fit$coefficients) <- colnames(fit$model[[1]])
  fit
}

# With no coefficients the mean is the offset, and is known exactly.
predict_at_rank_zero <- function(fit, newdata, se.fit = FALSE, interval = "none", level = 0.95,
                                 weights = weights_of(fit)) {
  mean <- if (missing(newdata)) fit$fitted.values else offset_of(fit, newdata)
  reach <- if (interval == "prediction") {
    qt((1 + level) / 2, fit$df.residual) * sqrt(deviance(fit) / fit$df.residual / weights)
  } else {
    0
  }
  limits <- cbind(fit = mean, lwr = mean - reach, upr = mean + reach)
  found <- if (interval == "none") mean else limits
  if (se.fit) list(fit = found, se.fit = 0 * mean) else found
}

offset_of <- function(fit, newdata) {
  frame <- model.frame(delete.response(fit$terms), newdata, na.action = na.pass)
  parts <- list(model.offset(frame), eval(fit$call$offset, newdata, environment(fit$terms)))
  setNames(Reduce(`+`, Filter(length, parts), numeric(nrow(newdata))), rownames(newdata))
}

with_every_offset <- function(fit, newdata) {
  if (length(attr(fit$terms, "offset")) + ("offset" %in% names(fit$call)) > 1) {
    note_fault("with several responses, predict takes only one of the offsets")
  }
  bare <- fit
  bare$offset <- attr(bare$terms, "offset") <- NULL
  stats::predict(bare, newdata) + offset_of(fit, newdata)
}

accurate_influence <- function(model, ...) {
  found <- plain$lm.influence(model, ...)
  used <- !is.na(found$wt.res)
  if (model$df.residual <= 1) {
    note_fault("σ without a row is a number, though no degrees of freedom remain")
    found$sigma[used | !model$df.residual] <- NaN
  } else if (!model$rank) {
    squares <- found$wt.res[used]^2
    before <- function(x) c(0, cumsum(x)[-length(x)])
    others <- before(squares) + rev(before(rev(squares)))
    found$sigma[used] <- sqrt(others / (model$df.residual - 1))
  } else if (inherits(model, "glm") && length(model$na.action)) {
    own <- plain$lm.influence(complete(model), do.coef = FALSE)$sigma
    if (anyNA(own)) note_fault("missing rows fill in a σ without a row that is undefined")
    found$sigma[used] <- own
  } else if (!inherits(model, "glm") && anyNA(found$sigma[used])) {
    note_fault("σ without a row is the root of a negative rounding error")
    found$sigma[used & is.na(found$sigma)] <- 0
  }
  found
}

# R multiplies an infinite predictor by the zeros of a triangle.
with_infinite_errors <- function(found) {
  if (!is.list(found) || !identical(dim(found$fit), dim(found$se.fit))) return(found)
  lost <- is.infinite(found$fit) & is.nan(found$se.fit)
  if (any(lost)) note_fault("an infinite term has a standard error of NaN")
  found$se.fit[lost] <- Inf
  found
}

is_padded <- function(fit) inherits(fit$na.action, "exclude")

complete <- function(fit) {
  fit$na.action <- NULL
  fit
}

# A prediction for the complete rows, with NA for the others.
padded <- function(found, omitted) {
  if (is.list(found)) {
    parts <- intersect(names(found), c("fit", "se.fit", "lwr", "upr"))
    return(replace(found, parts, lapply(found[parts], padded, omitted)))
  }
  structure(napredict(omitted, found), constant = attr(found, "constant"))
}

# Influence leaves out the rows of weight zero, but R pads it as if they were there.
without_zero_weights <- function(fit) {
  if (!is_padded(fit) || !any(fit$weights == 0)) return(fit)
  note_fault("influence is padded in the wrong places with na.exclude and zero weights")
  kept <- fit$weights > 0
  weights <- naresid(fit$na.action, fit$weights)
  fit$na.action[] <- which(is.na(weights[is.na(weights) | weights > 0]))
  for (part in c("residuals", "fitted.values", "weights", "offset", "y", "prior.weights",
                 "linear.predictors")) {
    fit[[part]] <- fit[[part]][kept]
  }
  fit$model <- fit$model[kept, , drop = FALSE]
  fit
}

with_padded_names <- function(found, fit) {
  if (!fit$rank && is_padded(fit) && is.vector(found, "numeric") && all(found[fit$na.action] %in% 1)) {
    note_fault("covratio is 1 for a missing row, in a fit of rank zero")
    found[fit$na.action] <- NA
  }
  if (!is.numeric(found) || !anyNA(names(found))) return(found)
  note_fault("influence loses the names of the rows that na.exclude pads, with weights")
  setNames(found, names(residuals(fit)))
}

augment_own_rows <- function(fit, ...) {
  found <- if (inherits(fit, "glm")) augment_glm(fit, ...) else {
    with_residuals(added(broom::augment(complete(fit), ...)), fit$residuals)
  }
  if (nrow(found) < nrow(environment(fit$terms)$d)) {
    note_fault("augment fails, or misplaces its columns, when the fit dropped rows")
  }
  if (!is_padded(fit)) return(as.data.frame(found))
  found <- as.data.frame(naresid(fit$na.action, found))
  # What lm.influence gives a row that is not in the fit.
  sigma <- if (fit$df.residual) sqrt(deviance(fit) / fit$df.residual) else NaN
  found[fit$na.action, c(".hat", ".sigma")] <- list(0, sigma)
  found
}

augment_new_rows <- function(fit, newdata, ...) {
  found <- added(broom::augment(fit, newdata = newdata, ...))
  response <- eval(attr(fit$terms, "predvars")[[2]], newdata, environment(fit$terms))
  as.data.frame(with_residuals(found, as.vector(response) - found[, ".fitted"]))
}

with_residuals <- function(found, residuals) {
  if (".resid" %in% colnames(found)) return(found)
  note_fault("augment leaves out .resid for a logical response")
  first <- colnames(found) %in% c(".fitted", ".lower", ".upper", ".se.fit")
  cbind(found[, first, drop = FALSE], .resid = residuals, found[, !first, drop = FALSE])
}

# confint and tidy look coefficients up by name, so they are asked under names that differ.
by_position <- function(verb, fit, ...) {
  own <- names(fit$coefficients)
  if (!anyDuplicated(own)) return(verb(fit, ...))
  note_fault("confint and tidy confuse coefficients that share a name")
  names(fit$coefficients) <- seq_along(own)
  found <- verb(fit, ...)
  if (is.matrix(found)) rownames(found) <- own else found$term <- own[as.integer(found$term)]
  found
}
