# R's answers for the experiments in a folder's jobs.json, written to answers.json beside it.
suppressMessages({library(emmeans); library(broom)})
options(useFancyQuotes = FALSE, width = 80)
folder <- commandArgs(TRUE)[1]

printed <- function(x) paste(capture.output(print(x)), collapse = "\n")
numbers <- function(x) {
  x <- as.data.frame(summary(x))
  lapply(x[intersect(c("emmean", "estimate", "SE", "df", "p.value"), names(x))], I)
}

# Means from the definition, with dense matrices: least-squares weights w, the variance w'Vw with
# V's components from the strata's expected mean squares, and Satterthwaite's degrees of freedom.
by_definition <- function(job, d, spec, table) {
  fixed <- lm(as.formula(gsub("x \\+ | \\+ Error.*", "", job$formula)), d)
  x <- model.matrix(fixed)
  w <- emmeans(fixed, spec, data = d)@linfct %*% solve(crossprod(x), t(x))
  z <- lapply(job$units, function(names) model.matrix(~ 0 + interaction(d[unlist(names)], drop = TRUE)))
  z <- c(z, list(diag(nrow(d))))
  spanned <- Reduce(cbind, z, matrix(1, nrow(d)), accumulate = TRUE)
  hats <- lapply(spanned, function(m) { q <- qr(m); tcrossprod(qr.Q(q)[, seq_len(q$rank)]) })
  strata <- Map(`-`, hats[-1], hats[-length(hats)])
  # A covariate of the plots adjusts each stratum's share of a mean by that stratum's own slope.
  if (grepl("x +", job$formula, fixed = TRUE)) for (q in strata) {
    left <- lm.fit(round(q %*% x, 12), q %*% d$x)$residuals
    w <- w - (w %*% q %*% d$x) %*% t(left) / sum(left^2)
  }
  expected <- sapply(z, function(m) sapply(strata, function(q) sum((q %*% m)^2) / sum(diag(q))))
  errors <- table[table$term == "Residuals", ]
  parts <- t(t(sapply(z, function(m) rowSums((w %*% m)^2)) %*% solve(expected)) * errors$meansq)
  list(emmean = I(c(w %*% d$y)), SE = I(unname(sqrt(rowSums(parts)))),
       df = I(unname(rowSums(parts)^2 / c(parts^2 %*% (1 / errors$df)))))
}

answer <- function(job) {
  d <- as.data.frame(lapply(job$data, unlist), stringsAsFactors = TRUE)
  fit <- function() eval(bquote(aov(.(str2lang(job$formula)), data = d)))
  plain <- fit()
  result <- list(print = printed(plain), summary = printed(summary(plain)), tidy = lapply(tidy(plain), I))
  # emmeans needs sum-to-zero coding for a fit with strata.
  old <- options(contrasts = c("contr.sum", "contr.poly"))
  on.exit(options(old))
  coded <- fit()
  result$means <- lapply(job$specs, function(spec) {
    spec <- as.formula(paste("~", spec))
    means <- emmeans(coded, spec, data = d)
    list(means = numbers(means), pairs = numbers(pairs(means, adjust = "bonferroni")),
         consec = numbers(contrast(means, "consec", adjust = "none")),
         defined = if (job$define) by_definition(job, d, spec, tidy(plain)))
  })
  result
}

jobs <- jsonlite::read_json(file.path(folder, "jobs.json"))
answers <- suppressWarnings(suppressMessages(lapply(jobs, answer)))
jsonlite::write_json(answers, file.path(folder, "answers.json"), digits = NA, auto_unbox = TRUE, na = "null", null = "null")
