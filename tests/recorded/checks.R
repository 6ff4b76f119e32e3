# Records R's answers in checks.jsonl. Needs emmeans, car, lmtest, MASS, broom and jsonlite.
source("tests/recorded/frames.R")

sum_coded <- function(result) {
  old <- options(contrasts = c("contr.sum", "contr.poly"))
  on.exit(options(old))
  result
}

# car refuses Type III tests with empty cells, so drop each term's columns in turn.
dropped <- function(fit) {
  table <- drop1(fit, . ~ .)[-1, ]
  setNames(data.frame(ifelse(table$Df > 0, table[[2]], NA), table$Df, row.names = rownames(table)), c("Sum Sq", "Df"))
}

gvif <- function(fit) {
  found <- vif(fit)
  if (is.matrix(found)) found else cbind(GVIF = found, Df = 1, `GVIF^(1/(2*Df))` = sqrt(found))
}

plain <- list(
  model("y ~ g * h + x"), model("y ~ x + z + m"), model("y ~ 0 + g + x"), model("y ~ o * l + poly(x, 2)"),
  model("y ~ g/x + h", subset = "i > 1"), model("y ~ factor(k) * h * x")
)
others <- list(model("y ~ g * h", weights = "w0"), model("y ~ g * x + offset(z)"))
aliased <- list(model("y ~ g * h + x", data = "gap"), model("y ~ g/s"), model("y ~ g + s"), model("y ~ x + z + I(x - z) + g"))

type_2 <- verb("anova", type = 2)
type_3 <- verb("anova", type = 3)
tabled <- verb("table")
tidied <- verb("tidy")

for (m in c(plain, others, aliased)) add("anova", m, Anova(lm_of(m)), type_2, tabled)
for (m in c(plain, others)) {
  add("anova", m, sum_coded(Anova(lm_of(m), type = 3)), type_3, tabled)
  add("vif", m, gvif(lm_of(m)), verb("vif"))
}
for (m in aliased) add("anova", m, sum_coded(dropped(lm_of(m))), type_3, verb("sums_of_terms"))
add("anova", plain[[1]], tidy(Anova(lm_of(plain[[1]]))), type_2, tidied)

lambdas <- c(-3, -0.33, 0, 1, 2.5)
for (m in plain) {
  fit <- lm_of(m)
  profile <- MASS::boxcox(update(fit, y = TRUE), lambdas, plotit = FALSE)
  add("boxcox", m, data.frame(lambda = profile$x, logLik = profile$y), verb("boxcox", lambdas = lambdas), tabled)
  add("assumptions", m, tidy(bptest(fit)), verb("bptest"), tidied)
  add("assumptions", m, tidy(dwtest(fit, iterations = 100)), verb("dwtest"), tidied)
}
m <- aliased[[1]]
add("assumptions", m, tidy(bptest(lm_of(m), studentize = FALSE)), verb("bptest", studentize = FALSE), tidied)
m <- plain[[2]]
for (side in c("greater", "less", "two.sided")) for (exact in c(TRUE, FALSE)) {
  add("assumptions", m, tidy(dwtest(lm_of(m), alternative = side, exact = exact, iterations = 100)),
      verb("dwtest", alternative = side, exact = exact), tidied)
}

add_shapiro <- function(column, size) {
  calls <- list(verb("column", name = column, size = size), verb("shapiro_test"), tidied)
  record("assumptions", data = "d", calls = calls, answer = whole_table(tidy(shapiro.test(d[1:size, column]))))
}
for (size in c(3, 4, 5, 6, 11, 12, 48)) add_shapiro("x", size)
add_shapiro("m", 48)

for (m in list(plain[[1]], model("y ~ g * h + x", weights = "w"))) {
  for (equations in list(c("glow = gMid", "2 x - hq = 1"), "(Intercept) + 3*glow:hq = 2", c("x", "hq"))) {
    test <- verb("linear_hypothesis", hypothesis = I(equations))
    add("hypothesis", m, linearHypothesis(lm_of(m), equations), test, tabled)
    add("hypothesis", m, linearHypothesis(lm_of(m), equations, white.adjust = "hc1"), c(test, vcov = "HC1"), tabled)
  }
}
m <- plain[[2]]
equations <- c("x = 1", "z - m")
add("hypothesis", m, tidy(linearHypothesis(lm_of(m), equations)), verb("linear_hypothesis", hypothesis = equations), tidied)
m <- aliased[[4]]
robust <- verb("coeftest", vcov = "HC3")
add("hypothesis", m, coeftest(lm_of(m)), verb("coeftest"), tabled)
add("hypothesis", m, coeftest(lm_of(m), sandwich::vcovHC), robust, tabled)
m <- plain[[1]]
add("hypothesis", m, tidy(coeftest(lm_of(m), sandwich::vcovHC), conf.int = TRUE), robust, verb("tidy", conf_int = TRUE))

write_records("checks")
