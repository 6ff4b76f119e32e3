# Records in plots.jsonl what R and car draw, for the data and fits of course.R. Needs jsonlite and car.
source("tests/recorded/record.R")
source("tests/recorded/device.R")
suppressMessages({library(car); library(splines)})

course <- lapply(readLines("tests/recorded/course.jsonl"), jsonlite::fromJSON)
about <- function(topic) Filter(function(line) line$topic == topic, course)
d <- as.data.frame(lapply(about("data"), function(line) setNames(list(line$values), line$name)), stringsAsFactors = TRUE)

models <- list(
  plain = model("y ~ x + z + g"),
  transformed = model("log(y) ~ log(x) + poly(z, 2) + h"),
  spline = model("y ~ ns(x, 3) + sqrt(w) + g"),
  weighted = model("y ~ x + z", weights = "w"),
  zero_weights = model("y ~ x + z + g", weights = "w0"),
  offset = model("y ~ x + w + offset(z)"),
  aliased = model("y ~ x + I(2 * x) + z"),
  no_intercept = model("y ~ 0 + x + z"),
  subset = model("y ~ x + z", subset = "z > -1"),
  dropped = model("y ~ x + gap")
)

# The t test of one more column.
added_t <- function(fit, column) {
  X <- cbind(model.matrix(fit), column)
  larger <- lm(model.response(fit$model) ~ 0 + X, weights = fit$weights, offset = fit$offset)
  unname(tail(coef(summary(larger)), 1)[, 3])
}

for (name in names(models)) {
  fit <- lm_of(models[[name]])
  used <- if (is.null(fit$weights)) TRUE else fit$weights > 0
  positive <- if (all(used)) fit else update(fit, subset = w0 > 0)  # car fails on weights of zero.
  record("fit", name = name, arguments = models[[name]]$arguments)
  labels <- setdiff(labels(terms(fit)), "I(2 * x)")
  curves <- termplot(fit, data = d, terms = labels, se = TRUE, plot = FALSE)
  for (at in seq_along(labels)) {
    term <- labels[at]
    page <- drawn(termplot(fit, data = d, terms = term, partial.resid = TRUE, smooth = panel.smooth))
    is_factor <- term %in% names(fit$xlevels)
    record(
      "term", fit = name, term = term, is_factor = is_factor, x = as.numeric(curves[[at]]$x), y = curves[[at]]$y, se = curves[[at]]$se,
      partial = unname(residuals(fit, "partial")[used, term]), smooth = if (!is_factor && all(used)) tail(page$l, 1)[[1]]
    )
    if (is_factor || is.matrix(fit$model[[term]])) next
    if (name != "aliased") record("component", fit = name, term = term, points = unname(as.list(drawn(crPlot(fit, term))$value[used, ])))
    page <- drawn(residualPlot(positive, term))
    record(
      "residual", fit = name, term = term, points = page$p[[1]], parabola = lapply(page$l[[1]], `[`, c(1, 100, 200)),
      car = unname(page$value), added = added_t(fit, fit$model[[term]]^2)
    )
  }
  record("tukey", fit = name, car = unname(drawn(residualPlot(positive))$value), added = added_t(fit, fitted(fit)^2))
  fit <- positive
  noted <- drawn(influencePlot(fit))$value
  record("influence", fit = name, noted = as.integer(rownames(noted)), hat = unname(hatvalues(fit)), y = unname(rstudent(fit)), cook = unname(cooks.distance(fit)))
  page <- drawn(qqPlot(fit, envelope = FALSE))
  record("qq", fit = name, points = page$p[[1]], line = unname(unlist(tail(page$abline, 1)[[1]][1:2])), noted = as.integer(names(page$value) %||% page$value))
}

set.seed(1)
record("envelope", outline = drawn(qqPlot(lm_of(models$plain), reps = 20000))$polygon)
write_records("plots")
