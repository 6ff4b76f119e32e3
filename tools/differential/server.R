# Answer requests until the input ends. Each line names a request's file and the reply's.

folder <- commandArgs(trailingOnly = TRUE)
scripts <- c("wire", "answers", "watch", "facts", "deliberate", "refusals", "r_faults", "selection",
             "scoring", "separation", "generalized", "corrected", "jitter", "examples")
for (name in scripts) source(file.path(folder, paste0(name, ".R")))
# The corrections make many short-lived functions, which are not worth compiling.
invisible(compiler::enableJIT(0))
library(splines)
options(useFancyQuotes = FALSE, width = 80, warn = -1)
stopifnot(l10n_info()$`UTF-8`)
icuSetCollate(locale = "en_US")
stopifnot(identical(sort(c("B", "a")), c("a", "B")))

input <- file("stdin", "r")
while (length(paths <- readLines(input, 2)) == 2) {
  from <- file(paths[1], "rb")
  request <- read_value(from)
  close(from)
  reply <- match.fun(request$task)(request)
  to <- file(paths[2], "wb")
  write_value(reply, to)
  close(to)
  cat("\nreplied\n")
  flush(stdout())
}
