# Records R's summaries of plain values in describe.jsonl. Needs jsonlite.
source("tests/recorded/record.R")

set.seed(1)
whole <- data.frame(a = round(rnorm(12), 2), b = sample(4, 12, TRUE), c = round(rexp(12), 1))
gappy <- whole
gappy$a[2] <- gappy$c[c(5, 9)] <- NA
frames <- list(
  whole = whole, gappy = gappy, constant = cbind(gappy, k = 3), one = whole[1, ],
  disjoint = data.frame(a = c(1, 2, NA, NA), b = c(NA, NA, 1, 5))
)
uses <- c("everything", "all.obs", "complete", "na.or.complete", "pairwise")
attempt <- function(x) tryCatch(I(as.vector(suppressWarnings(x))), error = function(e) "error")

for (d in frames) for (name in c("cor", "cov")) for (method in c("pearson", "spearman", "kendall")) for (use in uses) {
  if (name == "cov" && use == "pairwise" && method != "pearson") next # R has no answer.
  f <- function(...) attempt(get(name)(..., method = method, use = use))
  record("association", data = lapply(d, I), name = name, method = method, use = use,
         square = f(d), pair = f(d[[1]], d[[2]]), cross = f(d[1], d[-1]))
}

probs <- c(0, 0.07, 0.1, 0.145, 0.25, 0.29, 1 / 3, 0.5, 0.58, 0.975, 1)
for (x in list(5, c(2, 1), whole$a, whole$b, (1:100)^2, c(1, 2, Inf))) {
  values <- I(as.character(x))
  for (type in 1:9) {
    found <- quantile(x, probs, type = type)
    record("quantile", x = values, type = type, probs = probs, names = names(found), answer = as.character(found))
  }
  for (trim in c(0.1, 0.25, 0.29, 0.49, 0.5)) record("trim", x = values, trim = trim, answer = as.character(mean(x, trim = trim)))
}

influence <- function(formula, d) {
  rownames(d) <- seq_len(nrow(d)) - 1
  fit <- eval(bquote(lm(.(str2lang(formula)), data = d)))
  record("influence", formula = formula, data = as.list(d), answer = printed(invisible(summary(influence.measures(fit)))))
}
influence("dist ~ speed", cars)
influence("sr ~ pop15 + pop75 + dpi + ddpi", LifeCycleSavings)
influence("mpg ~ wt + factor(carb)", mtcars[c("mpg", "wt", "carb")])
influence("y ~ 1", data.frame(y = 1:8))
influence("y ~ 1", data.frame(y = c(1:8, 3000)))

write_records("describe", I(17))
