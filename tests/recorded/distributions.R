# Records R's answers in distributions.jsonl. Needs jsonlite and lmtest.
source("tests/recorded/record.R")

designs <- expand.grid(means = c(2, 3, 6, 20), df = c(10, 21, 120, 2000))

ptukey_case <- function(means, df) {
  q <- c(0.5, 2, 3.5, 5, 7)
  list(means = means, df = df, q = q, tail = ptukey(q, means, df, lower.tail = FALSE))
}

qtukey_case <- function(means, df) {
  level <- c(0.9, 0.95, 0.99)
  list(means = means, df = df, level = level, q = qtukey(level, means, df))
}

dwtest_case <- function(rows, correlation) {
  x <- round(rnorm(rows), 2)
  y <- round(x + as.numeric(filter(rnorm(rows), correlation, "recursive")), 2)
  test <- lmtest::dwtest(y ~ x, exact = TRUE, iterations = 100)
  list(x = x, statistic = unname(test$statistic), p_value = test$p.value)
}

set.seed(1)
series <- expand.grid(rows = c(5, 12, 31, 60), correlation = c(-0.4, 0, 0.6))

record_each("ptukey", Map(ptukey_case, designs$means, designs$df))
record_each("qtukey", Map(qtukey_case, designs$means, designs$df))
record_each("dwtest", Map(dwtest_case, series$rows, series$correlation))
write_records("distributions", digits = NA)
