# add1 and drop1 with their faults put right. step calls them too.

RECODED <- "add1 codes the fit's factors as the larger model does, and so changes the fit"

accurate_add1 <- function(object, scope, ...) {
  if (!is.character(scope)) scope <- add.scope(object, update(formula(object), scope))
  if (!length(scope)) return(plain$add1(object, scope, ...))
  added <- paste("+", paste(scope, collapse = " + "))
  inspect_rows(object$model, refit(object, added, method = "model.frame"))
  mended <- on_own_rows(with_all_contrasts(with_labels_of(object, added)))
  table <- plain$add1(mended, scope, ...)
  if (inherits(object, "glm")) return(with_own_deviance(table, object, scope, ...))
  fault <- c(add1_fault(object, table, ...), recoding_fault(object, scope))[1]
  if (length(fault)) note_fault(fault)
  # Which of some nearly collinear columns are aliased depends on their order.
  if (length(fault) || !identical(labels(mended$terms), labels(object$terms))) {
    table <- restated(table, object, lapply(paste("+", scope), refit, object = object), ...)
  }
  table <- without_aliased_gains(table)
  shares <- table$RSS[-1] / table$RSS[1]
  if (any(shares < 1e-24, na.rm = TRUE)) seen$evidence$perfect <- TRUE
  if (!any(shares < 1e-5, na.rm = TRUE) || is.null(table$`F value`)) return(table)
  note_fault("add1's F loses its digits where a tiny RSS cancels")
  with_tests(table, object, adding = TRUE)
}

# The row <none> must be the fit itself.
add1_fault <- function(object, table, k = 2, ...) {
  if (!length(coef(object)) && !is.null(object$offset)) {
    return("a model with no columns loses its offset")
  }
  other <- isTRUE(abs(table$AIC[1] - criterion(object, k)) > 1e-3)
  if (other && exactness(object, weights_of(object)) > 1e-10) RECODED
}

# Each row must have the columns of the model with that term alone added, or span the same.
recoding_fault <- function(object, scope) {
  design <- function(added) {
    frame <- refit(object, paste("+", paste(added, collapse = " + ")), method = "model.frame")
    x <- model.matrix(terms(frame), frame, object$contrasts)
    structure(x, sets = c("", variables_by_term(terms(frame)))[attr(x, "assign") + 1])
  }
  joint <- design(scope)
  for (alone in lapply(scope, design)) {
    share <- joint[, attr(joint, "sets") %in% attr(alone, "sets"), drop = FALSE]
    if (spans_less(share, alone)) {
      return("add1 codes each new term as if the others were there")
    }
  }
  own <- joint[, attr(joint, "sets") %in% c("", variables_by_term(terms(object))), drop = FALSE]
  if (spans_less(own, model.matrix(object))) RECODED
}

# A column that is only nearly aliased still changes the span.
spans_less <- function(some, all) {
  is_less <- function(tol) qr(some, tol)$rank < qr(all, tol)$rank
  ncol(some) < ncol(all) && (is_less(1e-7) || is_less(1e-12))
}

with_own_deviance <- function(table, object, scope, k = 2, ...) {
  other <- abs(table$Deviance[1] - object$deviance) > 1e-6 * object$deviance + 1e-9
  if (!length(fault <- if (other) RECODED else recoding_fault(object, scope))) return(table)
  note_fault(fault)
  fits <- c(list(object), lapply(paste("+", scope), refit, object = object))
  deviances <- table$Deviance <- vapply(fits, deviance, 0)
  df <- vapply(fits, function(fit) fit$rank, 0) - object$rank
  table$Df <- c(NA, df[-1])
  gains <- if (object$family$family == "gaussian") {
    length(object$y) * log(deviances[1] / deviances)
  } else {
    (deviances[1] - deviances) / summary(object)$dispersion
  }
  if (!is.null(table$AIC)) table$AIC <- extractAIC(object, k = k)[2] - gains + k * df
  df[df <= 0] <- NA
  tests <- ncol(table) - 1:0
  if (!is.null(table$`Pr(>Chi)`)) {
    table[tests] <- list(c(NA, gains[-1]), pchisq(gains, df, lower.tail = FALSE))
  } else if (!is.null(table$`F value`)) {
    left <- object$df.residual - df
    ratios <- (deviances[1] - deviances) / df / (deviances / left)
    table[tests] <- list(ratios, pf(ratios, df, left, lower.tail = FALSE))
  }
  table
}

# add1 finds the model's terms in the larger one by label, but a:b may be b:a there.
with_labels_of <- function(object, added) {
  own <- terms(object)
  larger <- terms(update(formula(object), paste("~ .", added)))
  if (all(labels(own) %in% labels(larger))) return(object)
  at <- match(variables_by_term(own), variables_by_term(larger))
  if (anyNA(at)) return(object)
  note_fault("add1 loses an interaction whose variables change order")
  attr(object$terms, "term.labels") <- labels(larger)[at]
  object
}

variables_by_term <- function(terms) {
  factors <- attr(terms, "factors")
  if (!length(factors)) return(character())
  apply(factors > 0, 2, function(used) paste(sort(rownames(factors)[used]), collapse = "\n"))
}

on_own_rows <- function(object) {
  if (!length(removed_variables(object$terms)) || !length(object$na.action)) return(object)
  note_fault("add1 takes back the rows that a removed variable had dropped")
  with_rows_fixed(object)
}

with_rows_fixed <- function(object) {
  rows <- rownames(object$model)
  object$call$na.action <- function(frame) na.omit(frame[rownames(frame) %in% rows, , drop = FALSE])
  object
}

accurate_drop1 <- function(object, scope, ...) {
  table <- plain$drop1(object, scope, ...)
  if (inherits(object, "glm")) return(table)
  last <- length(unique(object$assign)) == 1 && object$assign[1] > 0
  if (!last || is.null(object$offset) || nrow(table) < 2) return(without_aliased_gains(table))
  note_fault("a model with no columns loses its offset")
  restated(table, object, list(refit(object, paste("-", rownames(table)[2]))), ...)
}

# step may add a factor back, and add1 then looks for its contrasts in the smaller fit.
with_all_contrasts <- function(object) {
  given <- eval(object$call$contrasts, environment(object$terms))
  lost <- setdiff(names(given), names(object$contrasts))
  if (length(lost)) {
    note_fault("step forgets the contrasts of a factor that it dropped")
    object$contrasts[lost] <- given[lost]
  }
  object
}

# A formula that removes a variable is not simplified, so that still drops its incomplete rows.
refit <- function(object, change, ...) {
  call <- as.call(modifyList(as.list(object$call), list(...)))
  call$formula <- str2lang(paste(deparse1(formula(object)), change))
  if (!length(removed_variables(terms(as.formula(call$formula))))) {
    call$formula <- update(formula(object), paste("~ .", change))
  }
  call[[1]] <- if (inherits(object, "glm")) quote(stats::glm) else quote(stats::lm)
  eval(call, environment(object$terms))
}

# R's table, with the numbers of `object` and of the `others`.
restated <- function(table, object, others, k = 2, ...) {
  fits <- c(list(object), others)
  rank <- vapply(fits, function(fit) fit$rank, 0)
  adding <- any(grepl("additions", attr(table, "heading")))
  sign <- if (adding) 1 else -1
  table$RSS <- vapply(fits, deviance, 0)
  table$Df <- c(NA, sign * (rank[-1] - rank[1]))
  table$`Sum of Sq` <- c(NA, sign * (table$RSS[1] - table$RSS[-1]))
  table$AIC <- vapply(fits, criterion, 0, k)
  with_tests(table, object, adding)
}

# extractAIC would count each row of weight zero as a parameter, which add1 and drop1 do not.
criterion <- function(fit, k) extractAIC(fit, k = 0)[2] + k * fit$rank

with_tests <- function(table, object, adding) {
  df <- ifelse(table$Df > 0, table$Df, NA)
  larger <- if (adding) table$RSS else table$RSS[1]
  if (!is.null(table$`F value`)) {
    left <- object$df.residual - if (adding) df else 0
    table$`F value` <- table$`Sum of Sq` / df / (larger / left)
    table$`Pr(>F)` <- pf(table$`F value`, df, left, lower.tail = FALSE)
  }
  if (!is.null(table$`Pr(>Chi)`)) {
    smaller <- if (adding) table$RSS[1] else table$RSS
    statistic <- length(object$residuals) * log(smaller / larger)
    table$`Pr(>Chi)` <- pchisq(statistic, df, lower.tail = FALSE)
  }
  table
}

# When step drops the last term with missing values, R stops, though a later step may bring them
# back. So the search is made on the fit's rows, and stands if its end has just those rows.
corrected_step <- function(object, ...) {
  if (inherits(object, "glm") && !is.finite(object$aic)) seen$evidence$no_likelihood <- TRUE
  # step refits in the frame of its caller, which must see the data.
  caller <- parent.frame()
  search <- function(start) do.call(stats::step, list(start, ...), envir = caller)
  trace <- capture.output(found <- try(search(object), silent = TRUE))
  if (inherits(found, "try-error")) {
    failure <- attr(found, "condition")
    if (!grepl("rows in use has changed", conditionMessage(failure))) stop(failure)
    trace <- capture.output(found <- search(with_rows_fixed(object)))
    found$call$na.action <- object$call$na.action
    found <- eval(found$call, environment(object$terms))
    if (!identical(rownames(found$model), rownames(object$model))) stop(failure)
    note_deliberate("step may pass through a model that could have more rows")
  }
  writeLines(trace)
  found
}

# A term that changes no rank is aliased, and a gain of this size is the tolerance for that.
without_aliased_gains <- function(table) {
  idle <- which(table$Df == 0 & abs(table$`Sum of Sq`) < 1e-9 * table$RSS[1])
  gain <- max(0, abs(table$`Sum of Sq`[idle]))
  if (gain > 0) {
    note <- if (gain > 1e-12 * table$RSS[1]) note_deliberate else note_noise
    note("an aliased term adds nothing to the fit")
    table[idle, c("Sum of Sq", "RSS", "AIC")] <- list(0, table$RSS[1], table$AIC[1])
  }
  table
}
