# The true answers: R's, with its faults put right and with linmod's deliberate choices made.
# No correction sees linmod's answer, and each notes its name when it applies.

run_corrected <- function(request) {
  scope <- scope_of(request, corrected_functions)
  with_corrections(request, list(answers = answers(request, scope), facts = facts(scope)))
}

with_corrections <- function(request, code) {
  seen$float32 <- request$float32
  with_replaced(corrected_in_stats, code)
}

corrected_in_stats <- list(
  add1 = accurate_add1,
  drop1 = accurate_drop1,
  glm.fit = careful_glm_fit,
  logLik.glm = counted_log_lik,
  extractAIC.glm = counted_aic,
  predict.lm = trusting_predict,
  contr.poly = accurate_contr_poly,
  lm.influence = accurate_influence,
  model.matrix.default = function(object, data, contrasts.arg = NULL, ...) {
    if (missing(data) || is.null(attr(data, "terms"))) {
      return(plain$model.matrix.default(object, data, contrasts.arg, ...))
    }
    # A fit in place of terms asks for its own design again, which is nothing new to inspect.
    if (inherits(object, "terms") && attr(object, "response")) {
      inspect_frame(data, object)
      data <- with_chosen_contrasts(data, object)
    }
    data <- with_two_levels(data, terms(object))
    plain$model.matrix.default(object, data, of_used_factors(contrasts.arg, data, terms(object)), ...)
  }
)

corrected_lm <- function(...) {
  call <- match.call(stats::lm, sys.call(), envir = parent.frame())
  call[[1]] <- quote(stats::lm)
  fit <- eval(call, parent.frame())
  fit$call[[1]] <- quote(lm)
  scope <- environment(fit$terms)
  inspect_weights(fit)
  inspect_contrasts(fit, scope)
  if (!is.null(scope$fit)) inspect_rows(scope$fit$model, fit$model)
  mended_at_rank_zero(with_row_names(fit, scope))
}

corrected_summary <- function(fit, ...) {
  found <- summary(fit, ...)
  if (inherits(fit, "glm")) return(without_wald_tests(found, fit))
  if (fit$rank) return(found)
  mended <- function(one) {
    one$df[2] <- fit$df.residual
    if (length(one$residuals) == 1) names(one$residuals) <- rownames(fit$model)
    one
  }
  if (inherits(found, "listof")) replace(found, TRUE, lapply(found, mended)) else mended(found)
}

corrected_predict <- function(fit, newdata, ...) {
  empty <- !fit$rank && !inherits(fit, c("mlm", "glm")) && !"type" %in% ...names()
  predict <- if (empty) predict_at_rank_zero else stats::predict
  scope <- environment(fit$terms)
  if (!missing(newdata) && inherits(fit, "mlm") && length(fit$offset)) {
    return(with_every_offset(for_new_rows(fit, scope$d), newdata))
  }
  if (!missing(newdata)) {
    found <- predict(for_new_rows(fit, scope$d), newdata, ...)
    return(without_errors(with_infinite_errors(found), fit, new_design(fit, scope)))
  }
  found <- without_errors(predict(complete(fit), ...), fit, model.matrix(fit))
  if (!is_padded(fit)) return(found)
  note_fault("predict fails, or recycles the padded weights, with na.exclude")
  padded(found, fit$na.action)
}

corrected_augment <- function(fit, data, newdata, ...) {
  if (missing(newdata)) return(augment_own_rows(fit, ...))
  augment_new_rows(for_new_rows(fit, environment(fit$terms)$d), newdata, ...)
}

influence_verbs <- c("hatvalues", "rstandard", "rstudent", "cooks.distance", "dffits", "dfbeta",
                     "dfbetas", "covratio", "influence.measures")
corrected_influence <- function(name) function(fit, ...) {
  fit <- without_zero_weights(fit)
  with_padded_names(get(name, asNamespace("stats"))(fit, ...), fit)
}

# A case's code looks here before it looks in R's packages.
corrected_functions <- list2env(parent = globalenv(), c(
  list(
    lm = corrected_lm, predict = corrected_predict, augment = corrected_augment,
    summary = corrected_summary, add1 = accurate_add1, drop1 = accurate_drop1,
    contr.poly = accurate_contr_poly, poly = accurate_poly,
    step = corrected_step, Anova = corrected_anova,
    glm = corrected_glm, confint = corrected_confint, tidy = corrected_tidy, vcov = corrected_vcov
  ),
  sapply(influence_verbs, corrected_influence),
  sapply(c("<", "<=", ">", ">=", "==", "!=", "%in%", "cut"), at_float32)
))

# How R prints a report that holds linmod's numbers.
reprint <- function(request) with_corrections(request, {
  seen$evidence <- list()
  scope <- scope_of(request, corrected_functions)
  scope$fit <- eval(str2lang(request$call), scope)
  report <- if (length(request$checks)) eval(str2lang(request$checks[[1]]), scope) else scope$fit
  evidence <- seen$evidence
  found <- answer("report", list2env(list(report = with_numbers(report, request$tables))))
  replace(found, "evidence", list(evidence))
})

with_numbers <- function(report, tables) {
  swapped <- function(own, new = tables$values) ifelse(is.na(own) & is.na(new), own, new)
  if (inherits(report, "listof")) {
    for (at in seq_along(report)) {
      own <- tables[endsWith(names(tables), paste0(" ", at))]
      report[[at]] <- with_numbers(report[[at]], setNames(own, sub(" .*", "", names(own))))
    }
  } else if (inherits(report, "lm")) {
    report$coefficients[] <- swapped(report$coefficients)
  } else if (inherits(report, "infl")) {
    report$infmat[] <- swapped(report$infmat)
  } else if (inherits(report, c("summary.lm", "summary.glm"))) {
    report$coefficients[] <- swapped(report$coefficients)
    if (length(tables$residuals)) {
      if (report$df[2] > 5) report$residuals <- numeric(5)  # Five numbers are their own quartiles.
      report$residuals[] <- tables$residuals
    }
    if (length(tables$measures)) report <- with_measures(report, tables$measures)
  } else {
    report[] <- as.data.frame(swapped(as.matrix(report)))
  }
  report
}

with_measures <- function(report, measures) {
  for (at in which(!is.na(measures[1:3]))) {
    report[[c("sigma", "r.squared", "adj.r.squared")[at]]] <- measures[at]
  }
  if (length(report$fstatistic) && !is.na(measures[7])) report$fstatistic[1] <- measures[7]
  report
}
