# Records R's answers in means.jsonl. Needs emmeans, car, lmtest, broom and jsonlite.
source("tests/recorded/frames.R")

tabled <- verb("table")

# R's function for each verb that may follow emmeans. Both languages name their options alike.
in_r <- list(pairs = pairs, confint = confint, contrast = contrast)

# Records the table of emmeans(fit, ~ spec, ...), after the verbs in `then`.
means <- function(topic, m, spec, ..., then = list(), r_model = m) {
  spec <- paste("~", spec)
  found <- suppressMessages(emmeans(lm_of(r_model), as.formula(spec), ...))
  for (call in then) found <- do.call(in_r[[call$verb]], c(list(found), call[-1]))
  calls <- c(list(verb("emmeans", spec = spec, ...)), then, list(tabled))
  do.call(add, c(list(topic, m, suppressMessages(summary(found))), calls))
}

crossed <- model("y ~ g * h + x")
empty <- model("y ~ g * h", data = "gap")
binned <- transform(d, bin = cut(z, 3))
grids <- list(
  list(crossed, "g"), list(crossed, "g * h"), list(crossed, "h | g"),
  list(model("y ~ g * h + x", weights = "w0"), "g"),
  list(model("y ~ g + offset(log(x))"), "g"),
  list(model("y ~ g + x", offset = "log(x)"), "g"),
  list(model("y ~ g + x + z + I(x - z)"), "g"),
  list(empty, "g"), list(empty, "g | h"),
  list(model("y ~ g/s + h"), "g"), list(model("y ~ g/s + h"), "s"), list(model("y ~ g + s + h"), "h"),
  list(model("y ~ t + g + h"), "t"),
  list(model("y ~ 0 + x + g"), "g"),
  list(model("y ~ g + x", subset = 'g != "low"'), "g"),
  list(model("y ~ g + m + x", na_action = "exclude"), "g"),
  list(model("y ~ o * l"), "o | l"),
  list(model("y ~ factor(k) * h + log(x)"), "k * h"),
  list(model("y ~ g * poly(x, 2) + lone"), "g"),
  # R averages over bins only if they are a column.
  list(model("y ~ g + cut(z, 3) + I(x > 5)"), "g", r_model = model("y ~ g + bin + I(x > 5)", data = "binned")),
  list(model("y ~ g * h", contrasts = list(g = "contr.helmert")), "g"),
  list(model("y ~ `my h` + g"), "`my h`")
)
for (grid in grids) {
  do.call(means, c("emmeans", grid))
  do.call(means, c("contrasts", grid, list(then = list(verb("pairs")))))
}
means("emmeans", crossed, "1")
means("emmeans", crossed, "g | x", at = list(x = c(5, 2), h = "q"), level = 0.9)
add("emmeans", crossed, summary(emmeans(lm_of(crossed), ~ g, vcov. = sandwich::vcovHC)),
    verb("emmeans", spec = "~ g", vcov = "HC3"), tabled)

for (adjust in c("tukey", "bonferroni", "holm", "sidak", "scheffe", "none")) {
  paired <- verb("pairs", adjust = adjust)
  means("contrasts", empty, "g | h", then = list(paired))
  means("contrasts", empty, "g | h", then = list(paired, verb("confint")))
}
means("contrasts", model("y ~ g + h"), "g * h", then = list(verb("pairs", adjust = "scheffe")))
# Unconnected groups of levels leave a number of pairs that no whole number of means has.
means("contrasts", model("y ~ g + factor(i)", data = "apart"), "i", then = list(verb("pairs"), verb("confint")))

for (response in c("log(y)", "log10(y)", "log2(y)", "log(y + 1)", "log1p(y)", "sqrt(y)", "2 * sqrt(y)")) {
  m <- model(paste(response, "~ g + h"))
  means("emmeans", m, "g", type = "response")
  means("contrasts", m, "g", type = "response", then = list(verb("pairs", reverse = TRUE)))
}
logged <- model("log(y) ~ g * h")
means("contrasts", logged, "g", type = "response", then = list(verb("pairs"), verb("confint", level = 0.9)))
means("contrasts", logged, "g | h", type = "response",
      then = list(verb("contrast", method = list(a = c(2, -1, -1), b = c(0, 1, -1)), adjust = "holm")))
means("contrasts", logged, "g", type = "response", then = list(verb("contrast", method = list(a = c(1, 1, 0)))))

by_h <- emmeans(lm_of(crossed), ~ g | h)
add("emmeans", crossed, tidy(by_h, conf.int = TRUE),
    verb("emmeans", spec = "~ g | h"), verb("tidy", conf_int = TRUE))
add("contrasts", crossed, tidy(pairs(by_h), conf.int = TRUE),
    verb("emmeans", spec = "~ g | h"), verb("pairs"), verb("tidy", conf_int = TRUE))

for (trend in list(c("y ~ g * x * z", "x"), c("y ~ g * h * poly(x, 2)", "x"), c("y ~ g * log(x)", "x"),
                   c("y ~ g * log(x)", "log(x)"), c("y ~ g * x + offset(2 * x)", "x"))) {
  m <- model(trend[1])
  add("emmeans", m, summary(emtrends(lm_of(m), ~ g, trend[2])), verb("emtrends", spec = "~ g", var = trend[2]), tabled)
}

balanced <- function(formula) model(formula, data = "warpbreaks")
for (m in list(model("y ~ g"), model("y ~ interaction(g, h)"), model("y ~ cut(x, 3)"),
               balanced("breaks ~ wool * tension"), balanced("breaks ~ wool/tension"),
               balanced("breaks ~ 0 + wool + tension"))) {
  add("tukey", m, tidy(TukeyHSD(aov(lm_of(m)), conf.level = 0.9)), verb("tukey_hsd", level = 0.9), verb("tidy"))
}
m <- model("y ~ h * g")
add("tukey", m, TukeyHSD(aov(lm_of(m)))$`h:g`, verb("tukey_hsd"), verb("select", key = "h:g"))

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
add_adjusted <- function(m, term) {
  add("tukey", m, adjusted(lm_of(m), term), verb("tukey_hsd"), verb("select", key = term))
}
add_adjusted(model("y ~ h * g"), "g")
add_adjusted(model("y ~ o + factor(k)"), "factor(k)")
add_adjusted(model("y ~ 0 + g + h"), "h")
add_adjusted(model("y ~ x + g"), "g")
add_adjusted(model("y ~ g * h + x"), "g:h")
add_adjusted(empty, "g:h")

m <- model("1/y ~ g")
shown <- c("response", "SE")
add("emmeans", m, summary(emmeans(lm_of(m), ~ g, tran = "inverse", type = "response"))[shown],
    verb("emmeans", spec = "g", type = "response"), tabled, verb("select", key = shown))
means("emmeans", model("scale(y) ~ g + h"), "g", type = "response")

write_records("means")
