# Records fixest's answers in absorbed.jsonl. Needs fixest, broom and jsonlite.
source("tests/recorded/record.R")
library(fixest)
setFixest_notes(FALSE)

set.seed(3)
n <- 260
d <- data.frame(worker = sample(70, n, TRUE), year = sample(6, n, TRUE), firm = sample(12, n, TRUE))
d <- within(d, {
  region <- worker %% 7
  g <- sample(c("p", "q", "r"), n, TRUE)
  w <- replace(round(runif(n, 0.5, 3), 2), 1:9, 0)
  o <- round(rnorm(n), 2)
  x <- round(rnorm(n) + sin(worker), 2)
  z <- replace(round(rnorm(n), 2), 20:24, NA)
  y <- round(x + cos(worker) + year / 3 + rnorm(n) * (1 + abs(x)), 2)
})
d$firm[30:31] <- NA
record("data", columns = as.list(d))

models <- list(
  list(formula = "y ~ x + z | worker"),
  list(formula = "y ~ x * g | year + worker", weights = "w"),
  list(formula = "y ~ x + z | worker + firm + year", subset = "x > -2"),
  list(formula = "y ~ x + z | worker + g^year", offset = "o")
)
for (model in models) {
  one_sided <- lapply(model[-1], function(text) as.formula(paste("~", text)))
  fit <- do.call(feols, c(list(as.formula(model$formula), d, fixef.tol = 1e-11), one_sided))
  for (way in c("iid", "hetero", "worker", "region", "year", "worker + year", "region^year")) {
    is_type <- way %in% c("iid", "hetero")
    under <- summary(fit, vcov = if (is_type) way else as.formula(paste("~", way)))
    options <- if (is_type) list(vcov = c(iid = "const", hetero = "HC1")[[way]]) else list(cluster = way)
    record("tests", model = model, options = options, table = as_table(unclass(coeftable(under))[, ]),
           limits = as_table(unname(as.matrix(confint(under)))), f = wald(under, print = FALSE)$stat)
  }
  record("measures", model = model, nobs = nobs(fit), sizes = as.list(fit$fixef_sizes),
         r2 = if (is.null(model$offset)) as.list(r2(fit, c("r2", "ar2", "wr2"))), predicted = predict(fit, d))
}
write_records("absorbed")
