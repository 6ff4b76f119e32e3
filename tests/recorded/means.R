# Records R's answers in means.json. Needs emmeans, car, lmtest, broom and jsonlite.
# From the root of the repository: LANG=C.UTF-8 Rscript tests/recorded/means.R
source("tests/means/record.R")

# `verb` wraps the means, and is written in R and then in Python where the two differ.
means <- function(topic, fit, spec, verb = "%s", python_verb = verb, r = "", python = r) {
  add(
    topic,
    paste0(sprintf(python_verb, sprintf("emmeans(%%s, '~ %s'%s)", spec, python)), ".table"),
    sprintf("summary(%s)", sprintf(verb, sprintf("emmeans(%%s, ~ %s%s)", spec, r))),
    fit
  )
}

crossed <- model("y ~ g * h + x")
empty <- model("y ~ g * h", "gap")
grids <- list(
  list(crossed, "g"), list(crossed, "g * h"), list(crossed, "h | g"),
  list(model("y ~ g * h + x", python = ", weights='w0'"), "g"),
  list(model("y ~ g + offset(log(x))"), "g"),
  list(model("y ~ g + x", python = ", offset='log(x)'"), "g"),
  list(model("y ~ g + x + z + I(x - z)"), "g"),
  list(empty, "g"), list(empty, "g | h"),
  list(model("y ~ g/s + h"), "g"), list(model("y ~ g/s + h"), "s"), list(model("y ~ g + s + h"), "h"),
  list(model("y ~ t + g + h"), "t"),
  list(model("y ~ 0 + x + g"), "g"),
  list(model("y ~ g + x", python = ", subset='g != \"low\"'"), "g"),
  list(model("y ~ g + m + x", python = ", na_action='exclude'", r = ", na.action = na.exclude"), "g"),
  list(model("y ~ o * l"), "o | l"),
  list(model("y ~ factor(k) * h + log(x)"), "k * h"),
  list(model("y ~ g * poly(x, 2) + lone"), "g"),
  # R averages over bins only if they are a column.
  list(list(python = model("y ~ g + cut(z, 3) + I(x > 5)")$python,
            r = model("y ~ g + bin + I(x > 5)", "transform(d, bin = cut(z, 3))")$r), "g"),
  list(model("y ~ g * h", python = ", contrasts={'g': 'contr.helmert'}", r = ", contrasts = list(g = 'contr.helmert')"), "g"),
  list(model("y ~ `my h` + g"), "`my h`")
)
for (grid in grids) {
  means("emmeans", grid[[1]], grid[[2]])
  means("contrasts", grid[[1]], grid[[2]], "pairs(%s)")
}
means("emmeans", crossed, "1")
means("emmeans", crossed, "g | x", r = ", at = list(x = c(5, 2), h = 'q'), level = 0.9",
      python = ", at={'x': [5, 2], 'h': 'q'}, level=0.9")
means("emmeans", crossed, "g", r = ", vcov. = sandwich::vcovHC", python = ", vcov='HC3'")

for (adjust in c("tukey", "bonferroni", "holm", "sidak", "scheffe", "none")) {
  paired <- sprintf("pairs(%%s, adjust='%s')", adjust)
  means("contrasts", empty, "g | h", paired)
  means("contrasts", empty, "g | h", sprintf("confint(%s)", paired))
}
means("contrasts", model("y ~ g + h"), "g * h", "pairs(%s, adjust='scheffe')")
# Unconnected groups of levels leave a number of pairs that no whole number of means has.
means("contrasts", model("y ~ g + factor(i)", "apart"), "i", "confint(pairs(%s))")

for (response in c("log(y)", "log10(y)", "log2(y)", "log(y + 1)", "log1p(y)", "sqrt(y)", "2 * sqrt(y)")) {
  fit <- model(paste(response, "~ g + h"))
  back <- ", type='response'"
  means("emmeans", fit, "g", r = back)
  means("contrasts", fit, "g", "pairs(%s, reverse = TRUE)", "pairs(%s, reverse=True)", back)
}
logged <- model("log(y) ~ g * h")
means("contrasts", logged, "g", "confint(pairs(%s), level=0.9)", r = back)
means("contrasts", logged, "g | h", "contrast(%s, list(a = c(2, -1, -1), b = c(0, 1, -1)), adjust = 'holm')",
      "contrast(%s, {'a': [2, -1, -1], 'b': [0, 1, -1]}, adjust='holm')", back)
means("contrasts", logged, "g", "contrast(%s, list(a = c(1, 1, 0)))", "contrast(%s, {'a': [1, 1, 0]})", back)
add("emmeans", "tidy(emmeans(%s, '~ g | h'), conf_int=True)", "tidy(emmeans(%s, ~ g | h), conf.int = TRUE)", crossed)
add("contrasts", "tidy(pairs(emmeans(%s, '~ g | h')), conf_int=True)",
    "tidy(pairs(emmeans(%s, ~ g | h)), conf.int = TRUE)", crossed)

for (trend in list(c("y ~ g * x * z", "x"), c("y ~ g * h * poly(x, 2)", "x"), c("y ~ g * log(x)", "x"),
                   c("y ~ g * log(x)", "log(x)"), c("y ~ g * x + offset(2 * x)", "x"))) {
  add("emmeans", sprintf("emtrends(%%s, '~ g', '%s').table", trend[2]),
      sprintf("summary(emtrends(%%s, ~ g, '%s'))", trend[2]), model(trend[1]))
}

balanced <- function(formula) list(
  python = sprintf("lm('%s', datasets.load('warpbreaks'))", formula), r = sprintf("lm(%s, warpbreaks)", formula)
)
for (fit in list(model("y ~ g"), model("y ~ interaction(g, h)"), model("y ~ cut(x, 3)"),
                 balanced("breaks ~ wool * tension"), balanced("breaks ~ wool/tension"),
                 balanced("breaks ~ 0 + wool + tension"))) {
  add("tukey", "tidy(tukey_hsd(%s, level=0.9))", "tidy(TukeyHSD(aov(%s), conf.level = 0.9))", fit)
}
add("tukey", "tukey_hsd(%s)['h:g']", "TukeyHSD(aov(%s))$`h:g`", model("y ~ h * g"))

# Without balance, the reference is emmeans, in the order and under the labels of TukeyHSD.
adjusted <- function(fit, term) {
  compared <- pairs(emmeans(fit, all.vars(str2lang(term))), reverse = TRUE)
  found <- summary(compared, infer = TRUE)
  size <- (1 + sqrt(1 + 8 * nrow(found))) / 2
  places <- matrix(0, size, size)
  places[upper.tri(places)] <- seq_len(nrow(found))
  found <- found[t(places)[lower.tri(places)], c("estimate", "lower.CL", "upper.CL", "p.value")]
  matrix(unlist(found), ncol = 4, dimnames = dimnames(suppressWarnings(TukeyHSD(aov(fit), term))[[term]]))
}
for (case in list(c("y ~ h * g", "g"), c("y ~ o + factor(k)", "factor(k)"), c("y ~ 0 + g + h", "h"),
                  c("y ~ x + g", "g"), c("y ~ g * h + x", "g:h"))) {
  add("tukey", sprintf("tukey_hsd(%%s)['%s']", case[2]), sprintf("adjusted(%%s, '%s')", case[2]), model(case[1]))
}
add("tukey", "tukey_hsd(%s)['g:h']", "adjusted(%s, 'g:h')", empty)
add("emmeans", "emmeans(lm('1/y ~ g', d), 'g', type='response').table[['response', 'SE']]",
    "summary(emmeans(lm(1/y ~ g, d), ~ g, tran = 'inverse', type = 'response'))[c('response', 'SE')]")
means("emmeans", model("scale(y) ~ g + h"), "g", r = back)

save_cases("tests/recorded/means.json")
