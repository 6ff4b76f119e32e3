# Records R's fits of the formulas that courses and textbooks use, in formulas.jsonl.
source("tests/recorded/record.R")
library(splines)
contr.sdif <- MASS::contr.sdif
options(warn = -1)
icuSetCollate(locale = "en_US")

d <- read.csv("tests/recorded/models.csv")
d$o <- ordered(d$o, c("S", "M", "L"))
d$day <- as.Date(d$day)
X <- unname(as.matrix(d[c("x", "z", "w")]))
b <- c(2, 5, 7)
n <- 48
first <- lm(y ~ x + g, d)
other <- lm(x ~ z, d, weights = w)
padded <- lm(y ~ x + m, d, na.action = na.exclude)

formulas <- r"(
abs(resid(first)) ~ fitted(first)
residuals(first)^2 ~ x + z
log(first$residuals^2) ~ x
first$res ~ first$fit
y ~ x + I(first$fitted.values^2) + I(fitted.values(first)^3)
resid(first) ~ resid(other)
resid(other, "pearson") ~ x
residuals(other, type = "pearson") ~ x
y ~ predict(other) + g
y ~ predict(other, newdata = d)
rstandard(first) ~ rstudent(other) + hatvalues(first)
cooks.distance(first) ~ dffits(first) + covratio(first)
y ~ weights(other) + I(other$weights^2)
y ~ dfbetas(first)[, 2] + dfbeta(first)[, "gMid"]
I(y - coef(first)[2] * x) ~ z
I(y - coef(first)["x"] * x - first$coef[1]) ~ z
y ~ z + offset(coefficients(first)[[2]] * x)
I(resid(first)/sigma(first)) ~ z
I(resid(first)/summary(first)$sigma) ~ z
I(resid(first)^2/(deviance(first)/nobs(first))) ~ z
I(resid(first)^2/mean(resid(first)^2)) ~ z
I(y/df.residual(first)) ~ I(x * first$rank)
y ~ poly(fitted(first), 2)
y ~ cut(fitted(first), 3)
y ~ I(resid(first) > 0)
abs(resid(padded)) ~ fitted(padded) + z
y ~ I(X[, 1:2] %*% coef(other))
y ~ X[, 1] + X[, 3]
y ~ X[, -1]
y ~ X[, c(TRUE, FALSE, TRUE)]
y ~ poly(x, 3)[, 2]
y ~ poly(x, 3)[, 2:3]
y ~ scale(x)[, 1]
y ~ cbind(x, z)[, "z"]
d[, "y"] ~ d[, 1] + d[["g"]]
y ~ as.matrix(d[, 1:3])
y ~ as.matrix(d[c("x", "z")])
y ~ I(x - x[1]) + I(z * b[2])
y ~ I(x - mean(x[g == "low"]))
y ~ bs(x, knots = b[1:2])
y ~ paste(g, h)
y ~ paste(h, l, sep = "_")
y ~ paste0("n", i)
y ~ paste(h, m > 0)
y ~ factor(paste(lone, i > 4))
y ~ paste(lone, i %% 2, sep = ".")
y ~ reorder(g, y)
y ~ reorder(g, -z, median)
y ~ reorder(g, z, FUN = sd, decreasing = TRUE)
y ~ reorder(g, m)
y ~ reorder(g, m, na.rm = TRUE)
y ~ reorder(factor(i), y, length)
y ~ reorder(o, x)
y ~ I(x - ave(x, g)) + ave(x, g, h)
abs(y - ave(y, g, FUN = median)) ~ g
y ~ rep(1:4, 12)
y ~ rep(1:4, each = 12)
y ~ rep(c("a", "b"), c(20, 28))
y ~ rep(1:2, times = 8, each = 3)
y ~ factor(rep(1:5, length.out = 48))
y ~ factor(g, levels = unique(g))
y ~ I(x/length(unique(i)))
y ~ seq_along(y)
y ~ I(seq_along(x)^2) + seq_len(n)
y ~ as.logical(lone)
y ~ as.logical(i - 3)
y ~ as.logical(ifelse(h == "p", "true", "F"))
y ~ as.logical(ifelse(i > 6, "yes", ifelse(l, "T", "False")))
y ~ as.logical(ifelse(i > 6, "t", ifelse(l, "T", "False")))
y ~ relevel(factor(g), ref = "Mid")
y ~ relevel(factor(g), 2) * x
y ~ relevel(factor(i), ref = "5")
y ~ C(o, contr.poly, 1)
y ~ C(factor(i), poly, how.many = 2)
y ~ C(factor(g), helmert, how.many = 1) + x
y ~ C(factor(g), contr.sum, how.many = 2)
y ~ C(factor(g), base = 2)
y ~ C(factor(g), contr.treatment(3, base = 3))
y ~ C(factor(g), contr.sdif)
y ~ gl(4, 12) + gl(2, 1, 48, labels = c("a", "b"))
y ~ addNA(cut(m, 2))
y ~ findInterval(x, c(3, 6))
y ~ tolower(g) + toupper(h)
y ~ substr(g, 2, 2)
y ~ nchar(g)
y ~ rowMeans(cbind(x, z, m), na.rm = TRUE) + rowSums(X)
y ~ as.vector(scale(x)) + dnorm(z)
y ~ complete.cases(m, x)
y ~ I(1:n)
y ~ c(1:48)
y ~ I(1/x) + sqrt(w)
1/y ~ x
y^0.5 ~ x
(y^2 - 1)/2 ~ x
log10(y) ~ log(x, 2)
asin(sqrt(y/100)) ~ x
log(y/(100 - y)) ~ x
y/x ~ I(1/x)
scale(y) ~ scale(x) + scale(z, scale = FALSE) - 1
rank(y) ~ g
y ~ x + pmax(x - 5, 0)
y ~ x + I((x - 5) * (x > 5))
y ~ x + ifelse(x > 5, x - 5, 0)
y ~ x * (x > 5)
y ~ (g == "low") + I(i %in% c(1, 2))
y ~ I(x > median(x))
y ~ !l
y ~ sin(2 * pi * x/12) + cos(2 * pi * x/12)
y ~ poly(x, z, degree = 2)
y ~ polym(x, z, degree = 2, raw = TRUE)
y ~ poly(x, 3, raw = T)
y ~ poly(x, degree = 2, simple = TRUE)
y ~ ns(x, 3) + bs(z, df = 5)
y ~ splines::ns(x, knots = quantile(x, c(0.25, 0.75)))
y ~ bs(x, degree = 1, knots = 5)
y ~ cut(x, quantile(x), include.lowest = TRUE)
y ~ cut(x, breaks = c(-Inf, 3, Inf), labels = c("lo", "hi"))
y ~ cut(x, seq(0, 10, by = 2.5), right = FALSE)
y ~ as.numeric(o) + as.integer(l)
y ~ unclass(o)
y ~ as.numeric(factor(g))
y ~ as.numeric(day - min(day))
y ~ factor(o, ordered = FALSE)
y ~ factor(lone, labels = c("no", "yes"))
y ~ interaction(g, h, drop = TRUE)
y ~ g/x - 1
y ~ g + h %in% g
y ~ (x + z + g)^2 - x:z
y ~ -1 + g:h
y ~ I(x + z) + offset(2 * w)
y ~ I(x * z) + I(x %/% 2) + I(i %% 2 == 0)
y ~ is.na(m) + ifelse(is.na(m), mean(m, na.rm = TRUE), m)
y ~ replace(m, is.na(m), 0)
y ~ I(x - weighted.mean(x, w))
y ~ I((x - min(x))/diff(range(x)))
y ~ I(x/nrow(d))
y ~ qnorm(rank(x)/(length(x) + 1))
y ~ rank(i, ties.method = "min")
y ~ pnorm(x, mean = 5, sd = 2)
y ~ round(x, 1) + exp(-z)
)"

add <- function(model) {
  fit <- lm_of(model)
  record("course", arguments = model$arguments, names = I(names(coef(fit))),
         coefficients = I(unname(coef(fit))), df = df.residual(fit), deviance = deviance(fit))
}
for (formula in strsplit(trimws(formulas), "\n")[[1]]) add(model(formula))
for (weights in c("1/fitted(first)^2", "1/abs(first$residuals)", "1/exp(fitted(padded)/10)",
                  "1/ave(y, g, FUN = var)", "X[, 3]"))
  add(model("y ~ x", weights = weights))
for (subset in c("cooks.distance(first) < 4/nobs(first)", "abs(rstudent(first)) < 1.5",
                 "hatvalues(first) < 2 * mean(hatvalues(first))", "abs(resid(padded)) < 2",
                 "cooks.distance(first) < max(cooks.distance(first))", "complete.cases(m)",
                 "-which.max(cooks.distance(first))", "which(x > 3)", "-which(x > 7)"))
  add(model("y ~ x", subset = subset))

write_records("formulas")
