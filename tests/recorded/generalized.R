# Records R's answers for glm in generalized.jsonl. Needs jsonlite, broom, car, lmtest and sandwich.
source("tests/recorded/record.R")
suppressMessages({library(broom); library(car); library(lmtest); library(sandwich)})
options(useFancyQuotes = FALSE, width = 80, warn = -1)
icuSetCollate(locale = "en_US")

d <- read.csv("tests/recorded/models.csv")
d$o <- ordered(d$o, c("S", "M", "L"))
rownames(d) <- seq_len(nrow(d)) - 1
new <- d[d$g != "low", ][1:8, ]

fits <- list(
  model("l ~ x * g", family = "binomial"),
  model("factor(h) ~ z + m", family = "binomial", link = "probit", na_action = "exclude"),
  model("cbind(i, 9 - i) ~ x + g", family = "binomial", link = "cloglog"),
  model("cbind(i - 1, round(2 * w0)) ~ z + o", family = "binomial", weights = "1 + l"),
  model("i/9 ~ z + h", family = "binomial", link = "cauchit", weights = "9 + 0 * i"),
  model("l ~ x + z", family = "binomial", weights = "w"),
  model("i/10 ~ x + g", family = "quasibinomial"),
  model("i ~ x + g + offset(log(w))", family = "poisson"),
  model("i ~ 0 + g + z", family = "poisson", link = "sqrt", subset = "x > 2"),
  model("i ~ x + z + I(x - z) + h", family = "poisson", link = "identity"),
  model("i ~ g * h + m", family = "quasipoisson", weights = "w"),
  model("y ~ x + z + g", family = "Gamma"),
  model("y ~ poly(x, 2) + z", family = "Gamma", link = "log", weights = "w", offset = "z/10"),
  model("y ~ x + z", family = "inverse.gaussian"),
  model("y ~ x + g", family = "gaussian", link = "log"),
  model("y ~ x + z", family = "gaussian", weights = "w"),
  model("i ~ 1", family = "poisson")
)

glm_of <- function(given) {
  arguments <- lapply(given[names(given) %in% c("formula", "subset", "weights", "offset")], str2lang)
  arguments$family <- if (is.null(given$link)) as.name(given$family) else call(given$family, link = given$link)
  if (!is.null(given$na_action)) arguments$na.action <- as.name(paste0("na.", given$na_action))
  eval(as.call(c(quote(glm), arguments, data = quote(d))), globalenv())
}

sum_coded <- function(fit) {
  old <- options(contrasts = c("contr.sum", "contr.sum"))
  on.exit(options(old))
  update(fit)
}

pair <- function(r, ...) list(r = substitute(r), calls = list(...))
texts <- list(
  pair(fit),
  pair(summary(fit, correlation = TRUE), verb("summary", correlation = TRUE)),
  pair(summary(fit, dispersion = 2), verb("summary", dispersion = 2)),
  pair(anova(fit), verb("anova")),
  pair(anova(fit, test = "LRT"), verb("anova", test = "LRT")),
  pair(anova(fit, update(fit, . ~ . + w)), verb("anova_with_update", formula = ". ~ . + w")),
  pair(drop1(fit, test = "Chisq"), verb("drop1", test = "Chisq")),
  pair(add1(fit, ~ . + w, test = "F"), verb("add1", scope = "~ . + w", test = "F")),
  pair(step(fit, ~ . + w), verb("step", scope = "~ . + w")),
  pair(Anova(fit, test.statistic = "F"), verb("Anova", test_statistic = "F")),
  pair(Anova(sum_coded(fit), type = 3), verb("Anova", type = 3)),
  pair(coeftest(fit), verb("coeftest")),
  pair(linearHypothesis(fit, "x = 0"), verb("linear_hypothesis", hypothesis = "x = 0"))
)
numbers <- list(
  pair(residuals(fit), verb("residuals")),
  pair(residuals(fit, "pearson"), verb("residuals", type = "pearson")),
  pair(residuals(fit, "working"), verb("residuals", type = "working")),
  pair(residuals(fit, "response"), verb("residuals", type = "response")),
  pair(residuals(fit, "partial"), verb("residuals", type = "partial")),
  pair(fitted(fit), verb("fitted")),
  pair(predict(fit), verb("predict")),
  pair(vcov(fit), verb("vcov")),
  pair(confint.default(fit), verb("confint", vcov = "const")),
  pair(hatvalues(fit), verb("hatvalues")),
  pair(rstandard(fit, type = "pearson"), verb("rstandard", type = "pearson")),
  pair(rstudent(fit), verb("rstudent")),
  pair(unname(dffits(fit)), verb("dffits")),
  pair(dfbeta(fit), verb("dfbeta")),
  pair(covratio(fit), verb("covratio")),
  pair(influence.measures(fit)$infmat, verb("influence_measures"), verb("table")),
  pair(unname(predict(fit, new, type = "response", se.fit = TRUE)$se.fit),
       verb("predict_new", type = "response", se_fit = TRUE), verb("select", key = "se.fit")),
  pair(unname(as.matrix(glance(fit))), verb("glance")),
  pair(extractAIC(fit, k = 3), verb("extract_aic", k = 3)),
  pair(vcovHC(fit), verb("vcov", type = "HC3"), verb("drop_aliased")),
  pair(vcovCL(fit, cluster = ~ day), verb("vcov", cluster = "day"), verb("drop_aliased"))
)
profiles <- list(pair(rbind(suppressMessages(confint(fit, level = 0.9))), verb("confint", level = 0.9)))

# A verb that R cannot do for a fit is left out, with a message.
record_pairs <- function(topic, case, pairs, encode) {
  for (pair in pairs) {
    failed <- function(e) message(case$arguments$formula, ": R fails at ", deparse(pair$r))
    answer <- tryCatch(encode(eval(pair$r, globalenv())), error = failed)
    calls <- c(list(c(verb("glm"), case$arguments)), pair$calls)
    if (!is.null(answer)) record(topic, data = "d", calls = calls, answer = answer)
  }
}
for (case in fits) {
  fit <- glm_of(case$arguments)
  record_pairs("text", case, texts, function(x) printed(print(x)))
  record_pairs("numbers", case, numbers, function(x) as_table(as.matrix(x), first = 6))
  record_pairs("profile", case, profiles, function(x) as_table(unname(x)))
}
write_records("generalized")
