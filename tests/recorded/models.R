# Records R's answers for tests/test_recorded.py. From the top of the checkout:
#   LANG=C.UTF-8 Rscript tests/recorded/models.R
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

# Each case pairs Python text with R text.
pair <- function(python, r = python) list(python = python, r = r)
model <- function(formula, python = "", r = "") {
  pair(sprintf("lm(%s, d%s)", deparse(formula), python), sprintf("lm(%s, d%s)", formula, r))
}

awkward <- list(
  plain = model("y ~ x + z"),
  interaction = model("log(y) ~ x * g + o"),
  weighted = model("y ~ x + g", ", weights='w'", ", weights = w"),
  zero_weights = model("y ~ x + h", ", weights='w0'", ", weights = w0"),
  offsets = model("y ~ z + offset(x)", ", offset='w/2'", ", offset = w/2"),
  aliased = model("y ~ x + z + I(x - z) + g"),
  no_intercept = model("y ~ 0 + g + x"),
  intercept_only = model("y ~ 1"),
  omit = model("y ~ x + m"),
  exclude = model("y ~ x + m", ", na_action='exclude'", ", na.action = na.exclude"),
  subset = model("y ~ poly(x, 2) + g", ", subset='g != \"low\"'", ", subset = g != 'low'"),
  contrasts = model("y ~ g * h + x", ", contrasts={'g': 'contr.sum'}",
                    ", contrasts = list(g = 'contr.sum')"),
  leverage_one = model("y ~ x + lone"),
  few_rows = model("y ~ x + z", ", subset='1:7'", ", subset = 1:7")
)
printed <- list(
  pair("fit"), pair("summary(fit, correlation=True)", "summary(fit, correlation = TRUE)"),
  pair("anova(fit)"), pair("drop1(fit, test='F')"), pair("drop1(fit, test='Chisq')"),
  pair("add1(fit, '~ . + i + l', test='F')", "add1(fit, ~ . + i + l, test = 'F')"),
  pair("anova(fit, update(fit, '. ~ . + i'))", "anova(fit, update(fit, . ~ . + i))"),
  pair("step(fit, '~ . + i + l')", "step(fit, ~ . + i + l)")
)
numeric <- list(
  pair("residuals(fit)"), pair("fitted(fit)"), pair("vcov(fit)"), pair("model_matrix(fit)", "model.matrix(fit)"),
  pair("confint(fit, level=0.9)"), pair("hatvalues(fit)"), pair("rstandard(fit)"),
  pair("rstudent(fit)"), pair("cooks_distance(fit)", "cooks.distance(fit)"), pair("dffits(fit)"),
  pair("dfbeta(fit)"), pair("dfbetas(fit)"), pair("covratio(fit)"),
  pair("influence_measures(fit).table", "influence.measures(fit)$infmat"),
  pair("predict(fit, interval='prediction')"), pair("predict(fit, type='terms')"),
  pair("predict(fit, new, interval='prediction', weights=2)"),
  pair("predict(fit, new, se_fit=True)['se.fit']", "unname(predict(fit, new, se.fit = TRUE)$se.fit)"),
  pair("glance(fit)", "unname(as.matrix(glance(fit)))"),
  pair("tidy(fit, conf_int=True).iloc[:, 1:]", "unname(as.matrix(tidy(fit, conf.int = TRUE)[-1]))"),
  pair("extract_aic(fit)", "extractAIC(fit)")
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
  model("y ~ x + z", ", subset='1:3'", ", subset = 1:3"),
  model("y ~ x + I(x^2) + log(x + 1e5) + sqrt(w + 1e5) + g + ifelse(x > 5, 1000000001, 2000000002)",
        ", subset='x > 0', weights='w'", ", subset = x > 0, weights = w")
)

as_text <- function(r) paste(capture.output(print(eval(str2lang(r), globalenv()))), collapse = "\n")
as_values <- function(r) {
  values <- as.matrix(eval(str2lang(r), globalenv()))
  shown <- head(values, 8)
  list(shape = dim(values), rows = as.list(rownames(shown)), columns = as.list(colnames(shown)),
       values = I(as.vector(t(shown))))
}

new <- d[d$g != "low", ][1:8, ]
cases <- list()
add <- function(...) cases[[length(cases) + 1]] <<- list(...)
for (name in names(awkward)) {
  fit <- eval(str2lang(awkward[[name]]$r))
  for (verb in printed) {
    text <- tryCatch(as_text(verb$r), error = function(e) message(name, ": R fails at ", verb$r))
    if (!is.null(text)) add(fit = name, python = verb$python, text = text)
  }
  for (verb in numeric) {
    answer <- tryCatch(as_values(verb$r), error = function(e) message(name, ": R fails at ", verb$r))
    if (!is.null(answer)) add(fit = name, python = verb$python, answer = answer)
  }
}
for (case in lapply(formulas, model)) {
  values <- eval(str2lang(sprintf("coef(%s)", case$r)))
  add(python = sprintf("coef(%s)", case$python),
      answer = list(shape = c(length(values), 1), rows = I(names(values)), values = I(unname(values))))
}
for (case in whole) for (verb in c("%s", "summary(%s)")) {
  add(python = sprintf(verb, case$python), text = as_text(sprintf(verb, case$r)))
}
add(python = "influence_measures(lm('y ~ x + log(w)', d, subset='1:12'))",
    text = as_text("influence.measures(lm(y ~ x + log(w), d, subset = 1:12))"))
for (name in c("plain", "weighted", "aliased", "no_intercept")) {
  fit <- eval(str2lang(awkward[[name]]$r))
  for (type in c("HC0", "HC1", "HC2", "HC3")) {
    add(fit = name, python = sprintf("vcov(fit, type='%s').dropna(how='all').dropna(axis=1)", type),
        answer = as_values(sprintf("vcovHC(fit, type = '%s')", type)))
  }
  for (ways in c("i", "i + h")) {
    add(fit = name, python = sprintf("vcov(fit, cluster='%s').dropna(how='all').dropna(axis=1)", ways),
        answer = as_values(sprintf("vcovCL(fit, cluster = ~ %s, fix = TRUE)", ways)))
  }
}

jsonlite::write_json(
  list(version = R.version.string, fits = lapply(awkward, `[[`, "python"), cases = cases),
  "tests/recorded/models.json", auto_unbox = TRUE, digits = I(11), na = "string", null = "null"
)
