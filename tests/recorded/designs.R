# Records what emmeans gives for generated designs, in designs.jsonl. Needs emmeans, multcomp,
# multcompView, broom and jsonlite. For a wider comparison, pass a number of designs.
source("tests/recorded/record.R")
suppressMessages({library(emmeans); library(multcomp); library(broom)})
options(warn = -1, width = 200)

pick <- function(...) list(...)[[sample(...length(), 1)]]

generated <- function() {
  n <- sample(70:100, 1)
  draw <- function(levels) sample(levels, n, TRUE, runif(length(levels), 1, 2))
  d <- data.frame(a = draw(letters[1:sample(3:5, 1)]), b = draw(c("u", "v", "w")[1:sample(2:3, 1)]),
                  t = draw(0:1), x = round(runif(n, 1, 3), 2), w = draw(1:3), n = draw(8:15))
  eta <- rnorm(5, 0, 0.3)[factor(d$a)] + 0.2 * (d$b == "u") + 0.1 * d$x
  transform(d, y = round(rgamma(n, 12, 2 / exp(eta)), 2), count = rpois(n, 6 * exp(eta)),
            s = rbinom(n, n, plogis(eta - 1)), f = c("no", "yes")[1 + rbinom(length(n), 1, plogis(eta))])
}

# A response, then a family and its link.
kinds <- list(
  "y", "log(y)", "sqrt(y)", c("cbind(s, n - s)", "binomial", "logit"), c("factor(f)", "binomial", "logit"),
  c("count", "poisson", "log"), c("cbind(s, n - s)", "binomial", "probit"), c("y", "Gamma", "inverse"),
  c("cbind(s, n - s)", "binomial", "cloglog"), c("cbind(s, n - s)", "binomial", "cauchit"),
  c("cbind(s, n - s)", "binomial", "log"), c("cbind(s, n - s)", "quasibinomial", "logit"),
  c("count", "quasipoisson", "log"), c("count", "poisson", "sqrt"), c("count", "poisson", "identity"),
  c("y", "Gamma", "log"), c("y", "inverse.gaussian", "1/mu^2"), c("y", "gaussian", "log"),
  c("log(y)", "gaussian", "identity"), c("y", "gaussian", "inverse")
)

means_call <- function(has_x) {
  options <- c(
    pick(list(specs = "a"), list(specs = "a", by = "b"), list(specs = c("a", "b"))),
    pick(list(), list(type = "response"), list(type = "response"), list(regrid = "response")),
    pick(list(), list(), list(weights = pick("proportional", "outer", "cells", "flat"))),
    pick(list(), list(), list(), list(level = 0.9), list(df = 12.5), list(adjust = "bonferroni"))
  )
  # Slopes that are equal by the model differ in R by rounding error, so only those of a are asked for.
  if (has_x && identical(options$specs, "a") && runif(1) < 0.6) return(c(verb("emtrends", var = "x"), options))
  c(verb("emmeans"), options, if (is.null(options$regrid)) pick(list(), list(), list(), list(offset = 0)))
}

# The exact adjustments are left out, since R approximates or simulates them.
later_calls <- function(means) {
  adjust <- pick("none", "sidak", "scheffe", "bonferroni", "holm", "hochberg", "hommel", "fdr", "BY")
  if (adjust == "scheffe" && !is.null(means$regrid)) adjust <- "sidak"  # R overstates the rank.
  family <- pick("trt.vs.ctrl", "trt.vs.ctrlk", "consec", "mean_chg", "eff", "del.eff", "helmert", "poly")
  crossed <- length(means$specs) == 2
  pick(
    list(), list(verb("summary", infer = TRUE, adjust = adjust)), list(verb("pairs")),
    list(verb("pairs", reverse = TRUE, adjust = adjust), verb("confint")), list(verb("cld")),
    list(verb("cld", adjust = "sidak", reversed = TRUE, alpha = 0.2)), list(verb("cld", adjust = "none", sort = FALSE)),
    list(verb("contrast", method = family, adjust = adjust, infer = TRUE)),
    list(verb("contrast", method = "trt.vs.ctrl", ref = 2, adjust = "sidak", side = pick("<", ">"), null = 0.1)),
    list(verb("pairs", adjust = "holm"), verb("summary", delta = 0.3, side = pick("=", "<", ">"))),
    list(verb("contrast", method = "consec"), verb("pairs", adjust = adjust)),
    list(verb("regrid"), verb("pairs")), list(verb("pairs"), verb("tidy", conf_int = TRUE)),
    if (crossed) list(verb("contrast", interaction = c(pick("poly", "pairwise"), "consec"))) else list(verb("tidy")),
    if (crossed) list(verb("pairs", simple = "b")) else list(verb("contrast"))
  )
}

made <- function(object, call) {
  options <- c(call[-1], if (call$verb == "cld") list(Letters = c(letters, LETTERS)))
  names(options) <- sub("_", ".", names(options))
  do.call(call$verb, c(list(object), options))
}

count <- as.integer(c(commandArgs(TRUE), length(kinds))[1])
for (i in seq_len(count)) {
  set.seed(i)
  d <- generated()
  record("frame", name = i, columns = as.list(d))
  kind <- kinds[[(i - 1) %% length(kinds) + 1]]
  right <- pick("a + b", "a * b", "a + b + t", "a * x + b", "a + b * t + log(x)")
  has_offset <- identical(kind[2:3], c("poisson", "log")) || identical(kind, "y")
  m <- list(formula = paste(kind[1], "~", right, if (has_offset) "+ offset(log(n))"))
  if (runif(1) < 0.3) m$weights <- "w"
  arguments <- c(lapply(m, str2lang), data = quote(d))
  if (length(kind) > 1) {
    m <- c(m, family = kind[2], link = kind[3])
    arguments$family <- call(kind[2], kind[3])
  }
  name <- if (length(kind) > 1) "glm" else "lm"
  fit <- try(do.call(name, arguments), silent = TRUE)
  if (inherits(fit, "try-error") || isFALSE(fit$converged) || max(diag(vcov(fit)), na.rm = TRUE) > 1e3) next
  for (j in 1:6) {
    means <- means_call(right == "a * x + b")
    calls <- c(list(means), later_calls(means))
    found <- try(suppressMessages(Reduce(made, calls, fit)), silent = TRUE)
    is_tidy <- inherits(found, "tbl")
    if (isS4(found)) found <- try(suppressMessages(summary(found)), silent = TRUE)
    if (inherits(found, "try-error")) next
    table <- as.data.frame(unclass(found)[names(found)], check.names = FALSE)
    if (!is.null(table$.group)) table$.group <- gsub(" ", "", table$.group)
    record("means", data = i, calls = c(list(c(verb(name), m)), calls),
           answer = as_table(table, rows = NULL), text = if (!is_tidy) printed(print(found)))
  }
}

write_records("designs", digits = I(8))
