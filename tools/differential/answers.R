# R's answers to one case, in the form that answers.py gives linmod's.

MAX_ROWS <- 2000
FIRST_ROW <- 200
REPORTS <- c("lm", "summary.lm", "summary.glm", "listof", "anova", "infl")

run_case <- function(request) answers(request, scope_of(request, globalenv()))

scope_of <- function(request, parent) list2env(lapply(request$scope, rebuilt), parent = parent)

# A correction made to the fit bears on every answer about it. A cause for refusal does not.
answers <- function(request, scope) {
  fitted <- answer(paste("fit <-", request$call), scope)
  if (!is.null(fitted$error)) return(list(lm = fitted))
  c(list(lm = fitted), lapply(request$checks, answer, scope, fitted$notes))
}

answer <- function(code, scope, notes = character()) {
  printed <- rawConnection(raw(), "w")
  sink(printed)
  on.exit({ sink(); close(printed) })
  seen$notes <- character()
  seen$evidence <- list()
  found <- tryCatch({
    value <- suppressMessages(eval(str2lang(code), scope))
    if (inherits(value, REPORTS)) print(value)
    text <- strsplit(rawToChar(rawConnectionValue(printed)), "\n", fixed = TRUE)[[1]]
    list(text = text, tables = lapply(tables(value), labelled))
  }, error = function(error) list(error = conditionMessage(error)))
  c(found, list(notes = union(seen$notes, notes), evidence = seen$evidence))
}

tables <- function(x) {
  if (inherits(x, "lm")) return(list(values = coef(x)))
  if (inherits(x, "infl")) return(list(values = x$infmat))
  if (inherits(x, "listof")) {
    numbered <- function(each, number) setNames(each, paste(names(each), number))
    return(do.call(c, unname(Map(numbered, lapply(x, tables), seq_along(x)))))
  }
  if (inherits(x, "summary.lm")) {
    measures <- c(x$sigma, x$r.squared, x$adj.r.squared, x$df, c(x$fstatistic, NA)[1])
    printed <- if (x$df[2] > 5) quantile(x$residuals, names = FALSE) else as.vector(x$residuals)
    printed <- if (x$df[2]) list(residuals = printed)
    return(c(list(values = x$coefficients, measures = unname(measures)), printed))
  }
  if (inherits(x, "summary.glm")) {
    parts <- c("dispersion", "deviance", "null.deviance", "aic", "df.residual", "df.null", "iter")
    return(list(values = x$coefficients, deviances = as.double(x[parts])))
  }
  if (is.list(x) && !is.data.frame(x)) x else list(values = x)
}

# A long table is thinned to evenly spaced rows.
labelled <- function(x) {
  x <- as.matrix(x)
  height <- nrow(x)
  if (height > MAX_ROWS) x <- x[seq(FIRST_ROW + 1, height, height %/% MAX_ROWS + 1), , drop = FALSE]
  list(rows = as.character(rownames(x)), columns = as.character(colnames(x)),
       values = as.double(x), shape = dim(x), height = height)
}

# car keeps its own reference to glm.fit, which may have been corrected since.
Anova <- function(...) {
  imports <- parent.env(asNamespace("car"))
  if (exists("glm.fit", imports, inherits = FALSE)) {
    unlockBinding("glm.fit", imports)
    imports$glm.fit <- stats::glm.fit
  }
  car::Anova(...)
}

tidy <- function(...) broom::tidy(...)
glance <- function(...) broom::glance(...)
augment <- function(...) broom::augment(...)

# The helpers below give R's results the shape of linmod's.

with_errors <- function(found) {
  if (is.matrix(found$fit)) cbind(found$fit, se.fit = found$se.fit)
  else cbind(fit = found$fit, se.fit = found$se.fit)
}

by_term <- function(found) {
  if (!is.list(found)) return(list(fit = found, constant = attr(found, "constant")))
  found[intersect(c("fit", "lwr", "upr", "se.fit"), names(found))]
}

tidied <- function(table) {
  values <- as.matrix(as.data.frame(table)[vapply(table, function(x) !is.character(x), NA)])
  rownames(values) <- table[["term"]]
  values
}

added <- function(table) {
  tidied(table[setdiff(grep("^[.]", names(table), value = TRUE), ".rownames")])
}

cut_off <- function(report) {
  path <- tempfile()
  capture.output(print(report), file = path)
  writeLines(grep("omitted", readLines(path), value = TRUE))
  unlink(path)
  list()
}
