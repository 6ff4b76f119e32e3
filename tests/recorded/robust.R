# Records the answers of sandwich, lmtest, car, estimatr and marginaleffects, in robust.jsonl.
source("tests/recorded/record.R")
suppressMessages({ library(sandwich); library(lmtest); library(car); library(estimatr) })
options(useFancyQuotes = FALSE, width = 80, warn = -1)
icuSetCollate(locale = "en_US")

d <- read.csv("tests/recorded/models.csv", stringsAsFactors = TRUE)
numbers <- function(x) as_table(unname(as.matrix(x)))
slopes <- function(...) {
  as.data.frame(marginaleffects::avg_slopes(..., numderiv = "richardson"))[c("estimate", "std.error")]
}
two <- verb("select", key = c("estimate", "std.error"))

# R counts rows of weight zero in the sample's size, so it is given the data without them.
cases <- list(
  list(model("y ~ x + z + g"), d),
  list(model("y ~ x * h + log(w) + m", weights = "w"), d[!is.na(d$m), ]),
  list(model("y ~ x + I(x^2) + z * l", weights = "w0"), d[d$w0 > 0, ])
)
for (each in cases) {
  case <- each[[1]]
  used <- each[[2]]
  fit <- lm_of(modifyList(case, list(data = "used")))
  add <- function(answer, ...) record_fit("numbers", case, numbers(answer), ...)
  clustered <- vcovCL(fit, cluster = used$i)
  df <- length(unique(used$i)) - 1
  add(vcovHC(fit, "HC4"), verb("vcov", type = "HC4"))
  add(NeweyWest(fit, lag = 3, prewhite = FALSE), verb("vcov", type = "HAC", lag = 3))
  add(NeweyWest(fit, prewhite = FALSE), verb("vcov", type = "HAC"))
  add(vcovCL(fit, cluster = paste(used$g, used$o)), verb("vcov", cluster = "g:o"))
  add(coeftest(fit, clustered, df = df)[, ], verb("coeftest", cluster = "i"), verb("table"))
  add(coefci(fit, vcov. = clustered, df = df), verb("confint", cluster = "i"))
  add(Anova(fit, vcov. = vcovHC(fit)), verb("Anova", vcov = "HC3"), verb("table"))
  add(waldtest(fit, vcov = vcovHC(fit))[2, 3:4], verb("glance", vcov = "HC3"),
      verb("select", key = c("statistic", "p.value")))
  add(deltaMethod(fit, "exp(x)/(Intercept)"), verb("delta_method", g = "exp(x)/(Intercept)"), verb("table"))
  reduced <- lm_robust(formula(fit), used, weights = weights(fit), clusters = i)
  add(coef(summary(reduced))[, 1:4], verb("summary", vcov = "CR2", cluster = "i"), verb("coef"))
  add(confint(reduced), verb("confint", vcov = "CR2", cluster = "i"))
  record_fit("slopes", case, numbers(slopes(fit, newdata = used, vcov = clustered)),
             verb("avg_slopes", cluster = "i"), verb("table"), two)
}

case <- model("y ~ x + z + g")
fit <- lm_of(case)
add <- function(answer, ...) record_fit("text", case, printed(answer), ...)
for (type in c("fitted", "regressor", "princomp")) for (power in list(2:3, 3)) {
  record_fit("tests", case, with(resettest(fit, power, type, d), unname(c(statistic, p.value))),
             verb("resettest", type = type, power = power))
}
record_fit("tests", case, with(resettest(fit, vcov = vcovHC), unname(c(statistic, p.value))),
           verb("resettest", vcov = "HC3"))
record_fit("tests", case, with(bptest(fit, ~ w * h + I(x^2), data = d), unname(c(statistic, p.value))),
           verb("bptest", varformula = "~ w * h + I(x^2)"))
record("reset", answer = printed(resettest(fit)))
add(deltaMethod(fit, "x/z"), verb("delta_method", g = "x/z"))
add(deltaMethod(fit, "x/z", rhs = 1), verb("delta_method", g = "x/z", rhs = 1))
record("nested", answer = printed(waldtest(lm(y ~ x, d), lm(y ~ x + z, d), fit, vcov = vcovHC)))

for (family in list(c("l", "binomial", "probit"), c("i", "poisson", "log"), c("w", "Gamma", "inverse"))) {
  formula <- paste(family[1], "~ x + I(x^2) + z * h")
  fit <- glm(as.formula(formula), get(family[2])(family[3]), d, epsilon = 1e-13)
  first <- verb("glm", formula = formula, family = family[2], link = family[3], epsilon = 1e-13)
  add <- function(topic, answer, ...) record(topic, data = "d", calls = list(first, ...), answer = answer)
  add("text", printed(Anova(fit, test.statistic = "Wald")), verb("Anova", test_statistic = "Wald"))
  add("slopes", numbers(slopes(fit, newdata = d, by = "h")), verb("avg_slopes", by = "h"), verb("table"), two)
}
write_records("robust")
