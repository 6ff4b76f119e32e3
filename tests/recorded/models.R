# Records R's answers in models.jsonl. Needs jsonlite, broom and sandwich.
source("tests/recorded/record.R")
suppressMessages({library(splines); library(broom); library(sandwich)})
options(useFancyQuotes = FALSE, width = 80, warn = -1)
icuSetCollate(locale = "en_US")

set.seed(20)
n <- 48
d <- data.frame(
  x = round(runif(n, 1, 9), 3), z = round(rnorm(n), 3), w = round(runif(n, 0.5, 3), 2),
  i = sample(1:9, n, TRUE), g = sample(c("low", "Mid", "high"), n, TRUE),
  h = sample(c("p", "q"), n, TRUE), o = sample(c("S", "M", "L"), n, TRUE), l = runif(n) > 0.5,
  day = as.character(as.Date("2024-02-20") + sample(0:30, n, TRUE))
)
d$y <- round(20 + d$x + 2 * d$z + 3 * (d$g == "Mid") + rnorm(n), 3)
d$m <- replace(round(rnorm(n), 3), c(2, 5, 30), NA)
d$w0 <- replace(d$w, c(3, 7), 0)
d$lone <- as.integer(seq_len(n) == 4)
write.csv(d, "tests/recorded/models.csv", row.names = FALSE, na = "")
d$o <- ordered(d$o, c("S", "M", "L"))
d$day <- as.Date(d$day)
rownames(d) <- seq_len(n) - 1

# A fit added here is put through every verb below, and joins awkward.FITS.
awkward <- list(
  plain = model("y ~ x + z"),
  interaction = model("log(y) ~ x * g + o"),
  weighted = model("y ~ x + g", weights = "w"),
  zero_weights = model("y ~ x + h", weights = "w0"),
  offsets = model("y ~ z + offset(x)", offset = "w/2"),
  aliased = model("y ~ x + z + I(x - z) + g"),
  no_intercept = model("y ~ 0 + g + x"),
  intercept_only = model("y ~ 1"),
  omit = model("y ~ x + m"),
  exclude = model("y ~ x + m", na_action = "exclude"),
  subset = model("y ~ poly(x, 2) + g", subset = 'g != "low"'),
  contrasts = model("y ~ g * h + x", contrasts = list(g = "contr.sum")),
  leverage_one = model("y ~ x + lone"),
  few_rows = model("y ~ x + z", subset = "1:7")
)

# An R expression in `fit`, and then the calls that take linmod's fit to the same answer.
pair <- function(r, ...) list(r = substitute(r), calls = list(...))
texts <- list(
  pair(fit),
  pair(summary(fit, correlation = TRUE), verb("summary", correlation = TRUE)),
  pair(anova(fit), verb("anova")),
  pair(drop1(fit, test = "F"), verb("drop1", test = "F")),
  pair(drop1(fit, test = "Chisq"), verb("drop1", test = "Chisq")),
  pair(add1(fit, ~ . + i + l, test = "F"), verb("add1", scope = "~ . + i + l", test = "F")),
  pair(anova(fit, update(fit, . ~ . + i)), verb("anova_with_update", formula = ". ~ . + i")),
  pair(step(fit, ~ . + i + l), verb("step", scope = "~ . + i + l"))
)
numbers <- list(
  pair(residuals(fit), verb("residuals")),
  pair(fitted(fit), verb("fitted")),
  pair(vcov(fit), verb("vcov")),
  pair(model.matrix(fit), verb("model_matrix")),
  pair(confint(fit, level = 0.9), verb("confint", level = 0.9)),
  pair(hatvalues(fit), verb("hatvalues")),
  pair(rstandard(fit), verb("rstandard")),
  pair(rstudent(fit), verb("rstudent")),
  pair(cooks.distance(fit), verb("cooks_distance")),
  pair(dffits(fit), verb("dffits")),
  pair(dfbeta(fit), verb("dfbeta")),
  pair(dfbetas(fit), verb("dfbetas")),
  pair(covratio(fit), verb("covratio")),
  pair(influence.measures(fit)$infmat, verb("influence_measures"), verb("table")),
  pair(predict(fit, interval = "prediction"), verb("predict", interval = "prediction")),
  pair(predict(fit, type = "terms"), verb("predict", type = "terms")),
  pair(predict(fit, new, interval = "prediction", weights = 2),
       verb("predict_new", interval = "prediction", weights = 2)),
  pair(unname(predict(fit, new, se.fit = TRUE)$se.fit),
       verb("predict_new", se_fit = TRUE), verb("select", key = "se.fit")),
  pair(unname(as.matrix(glance(fit))), verb("glance")),
  pair(unname(as.matrix(tidy(fit, conf.int = TRUE)[-1])), verb("tidy", conf_int = TRUE), verb("drop_labels")),
  pair(extractAIC(fit), verb("extract_aic"))
)
formulas <- c(
  "y ~ I(x^-1) + I(-x^2) + I(2^-z) + I(i %% 3) + I(-i %/% 2)", "y - z ~ x", "l ~ x",
  "y ~ (x + g + h)^2 - x:g", "y ~ g/h + x %in% g", "y ~ 0 + g:h", "y ~ 0 + x:g + z:h",
  "y ~ x:z + x:g", "y ~ x + (z - 1)", "y ~ -(-1) + x - 0", "y ~ 0 + l + o", "y ~ x * offset(z)",
  "y ~ . - m - day - lone - w0", "y ~ x + y", "y ~ day + I(day > '2024-03-01')",
  "y ~ I(day - as.Date('2024-01-01'))", "y ~ I(m > 0 | x > 5) + I(!(m > 0 & l))",
  "y ~ ifelse(m > 0, 'up', 'down') + is.na(m):x", "y ~ I(g %in% c('low', 'Mid')) + I(o >= 'M')",
  "y ~ log(x, 3) + log1p(w) + pmin(x, 4, i) + round(x, 1) + signif(z, 2) + lgamma(x)",
  "y ~ I((x - mean(x))/sd(x)) + I(z > median(z)) + I(m - max(m, na.rm = TRUE))",
  "y ~ scale(m) + scale(x, center = FALSE) + scale(z, 1, 2)", "y ~ rank(i) + cumsum(z)",
  "y ~ factor(i > 4) + factor(i %% 3, labels = c('a', 'b', 'c'))",
  "y ~ factor(g, levels = c('low', 'Mid')) + ordered(i %/% 2)", "y ~ factor(x > 3):factor(w > 1)",
  "y ~ relevel(factor(g), 'Mid') + as.numeric(o) + as.numeric(factor(h))",
  "y ~ interaction(g, h, sep = '_')", "y ~ cut(x, 4) + cut(z, c(-Inf, 0, Inf), right = FALSE)",
  "y ~ cut(x, quantile(x), include.lowest = TRUE)", "y ~ C(factor(g), sum) + C(o, contr.helmert)",
  "y ~ C(factor(g), contr.SAS) + C(o, contr.treatment)", "y ~ C(factor(g), base = 2)",
  "y ~ C(factor(g), contr.treatment(3, base = 3))", "y ~ C(factor(i), contr.poly)",
  "y ~ poly(x, 3) + poly(z, 2, raw = TRUE) + poly(w, 1)", "y ~ poly(x, z, degree = 2)",
  "y ~ bs(x, df = 6) + bs(z, degree = 1, knots = c(0.5, -0.5))", "y ~ ns(x, 4) + ns(m, knots = 0)",
  "y ~ 0 + ns(x, 3, intercept = TRUE, Boundary.knots = c(2, 8))", "y ~ cbind(x, z^2) + cbind(w^2, w^3)",
  "y ~ d$x"
)
whole <- list(
  model("y ~ 0"), model("cbind(y, log(x)) ~ z"), model("cbind(y + 1, log(x)) ~ z"),
  model("y ~ x + z", subset = "1:3"),
  model("y ~ x + I(x^2) + log(x + 1e5) + sqrt(w + 1e5) + g + ifelse(x > 5, 1000000001, 2000000002)",
        subset = "x > 0", weights = "w")
)

as_text <- function(x) printed(print(x))
first_rows <- function(x) as_table(as.matrix(x), first = 8)

new <- d[d$g != "low", ][1:8, ]

# A verb that R cannot do for a fit is left out, with a message.
record_pairs <- function(topic, name, pairs, encode) {
  for (pair in pairs) {
    failed <- function(e) message(name, ": R fails at ", deparse(pair$r))
    answer <- tryCatch(encode(eval(pair$r, globalenv())), error = failed)
    if (!is.null(answer)) do.call(record_fit, c(list(topic, awkward[[name]], answer), pair$calls))
  }
}
for (name in names(awkward)) {
  record("awkward", name = name, arguments = awkward[[name]]$arguments)
  fit <- lm_of(awkward[[name]])
  record_pairs("text", name, texts, as_text)
  record_pairs("numbers", name, numbers, first_rows)
}

for (case in lapply(formulas, model)) {
  record_fit("numbers", case, as_table(as.matrix(coef(lm_of(case)))), verb("coef"))
}
for (case in whole) {
  record_fit("text", case, as_text(lm_of(case)))
  record_fit("text", case, as_text(summary(lm_of(case))), verb("summary"))
}
short <- model("y ~ x + log(w)", subset = "1:12")
record_fit("text", short, as_text(influence.measures(lm_of(short))), verb("influence_measures"))

for (case in awkward[c("plain", "weighted", "aliased", "no_intercept")]) {
  fit <- lm_of(case)
  for (type in c("HC0", "HC1", "HC2", "HC3")) {
    answer <- first_rows(vcovHC(fit, type = type))
    record_fit("numbers", case, answer, verb("vcov", type = type), verb("drop_aliased"))
  }
  for (ways in c("i", "i + h")) {
    answer <- first_rows(vcovCL(fit, cluster = reformulate(ways), fix = TRUE))
    record_fit("numbers", case, answer, verb("vcov", cluster = ways), verb("drop_aliased"))
  }
}

write_records("models")
