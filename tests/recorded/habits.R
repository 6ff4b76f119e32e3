# Records R's answers for its other names and arguments of the verbs, in habits.jsonl.
source("tests/recorded/record.R")
options(useFancyQuotes = FALSE, width = 80, warn = -1)
icuSetCollate(locale = "en_US")

d <- read.csv("tests/recorded/models.csv")
rownames(d) <- seq_len(nrow(d)) - 1

fits <- list(
  model("y ~ x + g + z + i"),
  model("y ~ x + m + h", weights = "w", na_action = "exclude"),
  model("y ~ x + z + I(x/3 - z) + g", offset = "w"),
  model("y ~ 0 + g + x + l", weights = "w0")
)
for (case in fits) {
  fit <- lm_of(case)
  add <- function(answer, ...) record_fit("numbers", case, as_table(unname(as.matrix(answer))), ...)
  for (type in c("pearson", "working", "partial")) add(resid(fit, type = type), verb("resid", type = type))
  add(rstandard(fit, type = "predictive"), verb("rstandard", type = "pred"))
  add(predict(fit, type = "terms", terms = "x"), verb("predict", type = "terms", terms = "x"))
  add(c(effects(fit)), verb("attribute", name = "effects"))
  add(fit$assign, verb("attribute", name = "assign"))
  record_fit("text", case, printed(alias(fit)), verb("alias"))
}
path <- step(lm_of(fits[[1]]), ~ . + w + l + I(x^2), k = 1, trace = 0)$anova
record("path", steps = as.character(path$Step), answer = as_table(path[-1]))
small <- lm(y ~ x, d)
record("nested", answer = printed(anova(small, update(small, ~ . + i), test = "Chisq")))
write_records("habits")
