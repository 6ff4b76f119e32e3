# add1 and drop1, with each model fitted afresh by lm where R's own shortcut goes wrong.

accurate_add1 <- function(object, scope, ...) {
  object <- with_all_contrasts(object)
  if (!is.character(scope)) scope <- add.scope(object, update(formula(object), scope))
  frame <- refit(object, paste("+", paste(scope, collapse = " + ")), method = "model.frame")
  inspect_rows(rownames(object$model), rownames(frame))
  table <- plain$add1(object, scope, ...)
  if (nrow(frame) == nrow(object$model) && length(fault <- add1_fault(object, table))) {
    note_fault(fault)
    return(restated(table, object, lapply(paste("+", scope), refit, object = object), ...))
  }
  if (!any(table$RSS < 1e-5 * table$RSS[1]) || is.null(table$`F value`)) return(table)
  note_fault("add1's F loses its digits where a tiny RSS cancels")
  with_tests(table, object, adding = TRUE)
}

add1_fault <- function(object, table) {
  larger <- update(formula(object), paste(c("~ .", rownames(table)[-1]), collapse = " + "))
  if (!all(labels(terms(object)) %in% labels(terms(larger)))) {
    return("add1 loses an interaction whose variables change order")
  }
  if (length(removed_variables(object$terms)) && length(object$na.action)) {
    return("add1 takes back the rows that a removed variable had dropped")
  }
  if (!length(coef(object)) && !is.null(object$offset)) "a model with no columns loses its offset"
}

accurate_drop1 <- function(object, scope, ...) {
  table <- plain$drop1(object, scope, ...)
  last <- length(unique(object$assign)) == 1 && object$assign[1] > 0
  if (!last || is.null(object$offset) || nrow(table) < 2) return(table)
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

# The formula is not simplified, so a variable that it removes still drops its incomplete rows.
refit <- function(object, change, ...) {
  formula <- formula(object)
  text <- paste(deparse1(formula[[2]], backtick = TRUE), "~", deparse1(formula[[3]], backtick = TRUE))
  call <- as.call(modifyList(as.list(object$call), list(...)))
  call$formula <- str2lang(paste(text, if (change != "+ ") change))
  call[[1]] <- quote(stats::lm)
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
  table$AIC <- vapply(fits, function(fit) extractAIC(fit, k = k)[2], 0)
  with_tests(table, object, adding)
}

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
