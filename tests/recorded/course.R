# Records R's answers in course.jsonl. Needs jsonlite, car and boot.
source("tests/recorded/record.R")

suppressMessages(library(car))  # Its residual bootstrap works only when it is attached.

set.seed(1)
n <- 24
d <- data.frame(
  x = round(runif(n, 1, 9), 2), z = round(rnorm(n), 2), w = round(runif(n, 0.5, 3), 1),
  g = rep(c("a", "b", "c"), 8), h = rep(c("u", "v"), each = 12)
)
d$y <- round(10 + 2 * d$x + 3 * (d$g == "b") + rt(n, 4), 2)
d$w0 <- replace(d$w, c(2, 9), 0)
d$gap <- replace(d$z, c(4, 15), NA)
d$k <- replace(d$h, c(3, 6, 9, 12), NA)
for (name in names(d)) record("data", name = name, values = d[[name]])

for (y in c("y", "gap")) for (by in list("g", c("g", "k"))) for (na_rm in c(FALSE, TRUE)) {
  parts <- split(d[[y]], d[by])
  each <- function(f, ...) unname(sapply(parts, f, na.rm = na_rm, ...))
  record(
    "summaries",
    formula = paste(y, "~", paste(by, collapse = " + ")), na_rm = na_rm, labels = names(parts),
    mean = each(mean), median = each(median), sd = each(sd), var = each(var),
    quartiles = t(sapply(parts, quantile, na.rm = TRUE, names = FALSE))
  )
}
record("pairs", answer = list(
  cov = cov(log(d$y), d$x + d$gap, use = "complete.obs"),
  cor = cor(log(d$y), d$x + d$gap, use = "complete.obs"),
  cor_by_g = unname(sapply(split(d, d$g), function(part) cor(part$y, part$x)))
))

# What one panel of plot.lm puts on the page, read from the device's display list.
panel <- function(fit, which) {
  pdf(NULL)
  on.exit(dev.off())
  dev.control("enable")
  plot(fit, which = which)
  found <- list()
  for (entry in recordPlot()[[1]]) {
    call <- as.list(entry[[2]])
    if (call[[1]]$name == "C_plotXY") {
      place <- lapply(call[[2]][c("x", "y")], unname)
      if (call[[3]] %in% c("p", "h")) found$points <- place
      if (call[[3]] == "l" && is.null(found$smooth)) found$smooth <- place
    }
    if (call[[1]]$name == "C_text") found$labels <- as.integer(suppressWarnings(as.numeric(call[[3]])))
    if (call[[1]]$name == "C_abline" && which == 2) found$line <- unname(unlist(call[2:3]))
  }
  found
}

models <- list(
  plain = model("y ~ x + g"),
  weighted = model("y ~ x + z", weights = "w"),
  zero_weights = model("y ~ x + g", weights = "w0"),
  offset = model("y ~ x + offset(z)", offset = "w"),
  aliased = model("y ~ x + I(2 * x) + z"),
  no_intercept = model("y ~ 0 + x + z"),
  subset = model("y ~ x + g", subset = "z > -1"),
  excluded = model("y ~ x + gap", na_action = "exclude"),
  transformed = model("log(y) ~ poly(x, 2) + h")
)

for (name in names(models)) {
  fit <- lm_of(models[[name]])
  X <- model.matrix(fit)
  w <- if (is.null(fit$weights)) rep(1, nrow(X)) else fit$weights
  y <- model.response(fit$model) - if (is.null(fit$offset)) 0 else fit$offset
  kept <- X[, !is.na(coef(fit))]
  record(
    "fit", name = name, arguments = models[[name]]$arguments,
    hat = (kept %*% solve(crossprod(kept, w * kept), t(w * kept)))[c(1, 2, 7), ],
    sse = sum(w * (y - X %*% seq_len(ncol(X)))^2)
  )
  for (which in 1:6) record("panel", fit = name, which = which, answer = panel(fit, which))
  for (column in setdiff(colnames(kept), "(Intercept)")) {
    left <- lm.wfit(kept[, colnames(kept) != column, drop = FALSE], cbind(kept[, column], y), w)
    left <- unname(left$residuals[w > 0, ])
    record("added", fit = name, column = column, answer = list(x = left[, 1], y = left[, 2]))
  }
}

weighted <- lm(y ~ x + z, d, weights = w)
pdf(NULL)
car_added <- car::avPlots(weighted)
boots <- lapply(c(case = "case", residual = "residual"), function(method) {
  unname(apply(car::Boot(weighted, R = 20000, method = method)$t, 2, sd))
})
ranks <- structure(list(t0 = 20, t = matrix(sqrt(1:999)), R = 999, sim = "ordinary"), class = "boot")

record("balanced", answer = panel(lm(y ~ g + h, d), 5))
record("car_added", answer = car_added$x)
record("bootstrap_errors", answer = boots)
record("percentiles", answer = boot::boot.ci(ranks, type = "perc")$percent[4:5])
write_records("course")
