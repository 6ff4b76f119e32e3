# Records the answers of leaps in subsets.jsonl.
source("tests/recorded/record.R")
icuSetCollate(locale = "en_US")
d <- read.csv("tests/recorded/models.csv")

add <- function(name, found, ...) {
  s <- summary(found)
  members <- lapply(seq_len(nrow(s$which)), function(i) I(colnames(s$which)[s$which[i, ]]))
  table <- as_table(as.data.frame(s[c("rsq", "rss", "adjr2", "cp", "bic")]), rows = rownames(s$which))
  record("search", name = name, arguments = list(...), table = table, members = members)
}
f <- "y ~ (x + z + i)^2 + g * h + m + l + poly(w, 3)"
for (method in c("exhaustive", "forward", "backward")) {
  add(method, leaps::regsubsets(as.formula(f), d, nvmax = 12, method = method), formula = f, nvmax = 12, method = method)
}
f <- "y ~ i + x + z + g + h + l"
add("weights", leaps::regsubsets(as.formula(f), d, weights = d$w), formula = f, weights = "w")
add("forced", leaps::regsubsets(as.formula(f), d, force.in = 1, nvmax = 4), formula = f, force_in = "i", nvmax = 4)
write_records("subsets")
