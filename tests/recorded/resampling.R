# Records in resampling.jsonl what boot, car and plot() give for glms, outliers and the bootstrap.
source("tests/recorded/record.R")
source("tests/recorded/device.R")
suppressMessages({library(car); library(boot)})

set.seed(1)
d <- data.frame(x = round(rnorm(40), 2), z = round(runif(40) + 1, 2), n = rpois(40, 5) + 1, w = sample(3, 40, TRUE))
d <- transform(d, s = rbinom(40, n, plogis(x)), b = rbinom(40, 1, plogis(x)), y = round(rgamma(40, 3, 1 / z), 2))
d$wild <- d$y + c(60, -55, rep(0, 38))
record("data", columns = d)

fits <- list(
  list(formula = "b ~ x + z", family = "binomial"),
  list(formula = "cbind(s, n - s) ~ x + z", family = "binomial", link = "probit"),
  list(formula = "s ~ x + z + offset(log(n))", family = "poisson"),
  list(formula = "s ~ x + z", family = "quasipoisson"),
  list(formula = "y ~ x + z", family = "Gamma", link = "log", weights = "w")
)
outliers <- function(fit, ...) {
  test <- outlierTest(fit, ...)
  list(rows = I(as.integer(names(test$p))), values = unname(cbind(test$rstudent, test$p, test$bonf.p)), printed = printed(print(test)))
}
for (given in fits) {
  law <- do.call(given$family, as.list(given$link))
  fit <- eval(bquote(glm(.(str2lang(given$formula)), law, d, weights = .(if (!is.null(given$weights)) quote(w)))))
  panel <- function(which) with(list(seen = drawn(plot(fit, which = which))), list(
    which = which, points = seen$p[[1]], smooth = seen$l[[1]], line = if (which == 2) unlist(seen$abline[[1]])
  ))
  larger <- update(fit, . ~ . + I(x^2))
  record("glm", arguments = given, panels = lapply(c(1, 2, 3, 5, 6), panel), outliers = outliers(fit),
    partial = drawn(crPlots(fit, ~x))$p[[1]]$y, pearson = drawn(residualPlots(fit, ~x, tests = FALSE))$p[[1]]$y,
    curvature = (deviance(fit) - deviance(larger)) / summary(larger)$dispersion,
    influence = drawn(influencePlot(fit))$p[[2]],
    shape = if (given$family == "Gamma") MASS::gamma.shape(fit, eps.max = 1e-10, it.lim = 50)$alpha)
}
record("outliers", options = list(cutoff = 0.05), answer = outliers(lm(wild ~ x, d, weights = w)))
record("outliers", options = list(cutoff = 1000, n_max = 4), answer = outliers(lm(wild ~ x, d, weights = w), cutoff = 1000, n.max = 4))

# Limits from replicates that the test can make again, with the jackknife of the real fits.
for (family in c("gaussian", "poisson")) {
  runs <- boot(d, function(d, rows) coef(glm(s ~ x + z, family, d[rows, ])), 200)
  limits <- function(at) {
    found <- boot.ci(runs, 0.9, c("perc", "bca"), index = at, L = empinf(runs, index = at, type = "jack"))
    c(found$percent[4:5], found$bca[4:5])
  }
  record("limits", family = family, picks = boot.array(runs, indices = TRUE), limits = sapply(1:3, limits))
}
write_records("resampling", digits = I(9))
