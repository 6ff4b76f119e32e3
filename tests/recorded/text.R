# Records R's number formats, table layouts and sort order in text.jsonl.
# Needs jsonlite, car and lmtest.
source("tests/recorded/record.R")

options(useFancyQuotes = FALSE, width = 80, warn = -1)
icuSetCollate(locale = "en_US")
set.seed(1)

# Numbers travel as text, which keeps every bit and tells NA from NaN.
exact <- function(x) I(sprintf("%.17g", as.double(x)))
pick <- function(x) x[[sample.int(length(x), 1)]]
cases <- function(inputs, record) unname(lapply(inputs, record))
draws <- function(n, draw) replicate(n, draw(), simplify = FALSE)
table_of <- function(x) {
  list(rows = I(rownames(x)), columns = I(colnames(x)), values = exact(as.matrix(x)))
}

# Vectors -----------------------------------------------------------------------------------------

random_vector <- function(n = pick(1:4)) {
  centre <- pick(c(runif(1, -12, 12), runif(2, -3, 5)))
  signif(rnorm(n) * 10^(centre + runif(n, -1, 1) * pick(c(0, 1, 3))), pick(c(2, 5, 9)))
}
random_p <- function(n = pick(1:4)) signif(10^-runif(n, 0, pick(c(1, 3, 6, 20))), 6)

edges <- list(
  0, c(-0, 1), c(NA, 1.5), c(Inf, -Inf, NA), c(1e-300, 1), 1e300, c(-1e100, 1e5), 1e5, 1e-4,
  123456.7, 9996, c(9999.996, 999.9994), c(-99.999, 0.00889), 1e15, 0.1 + 0.2, 1234567890123456,
  c(0.15, 0.25, 0.35, 0.45, 0.65, 2.675), c(123.456789, 1e-9, Inf)
)
vectors <- c(edges, draws(50, random_vector))
at_digits <- function(inputs, choices, answer) {
  cases(inputs, function(x) {
    digits <- pick(choices)
    list(values = exact(x), digits = digits, answer = I(answer(x, digits)))
  })
}

recorded <- list(
  format = at_digits(c(edges, edges, vectors), 1:7, function(x, d) format(x, digits = d)),
  deparse = at_digits(vectors, 15, function(x, d) sub("NA_real_", "NA", sapply(x, deparse))),
  formatC = at_digits(
    c(list(c(1, 12.5, NaN, Inf, -Inf)), draws(30, random_vector)), c(1, 4, 7),
    function(x, d) sapply(x, formatC, digits = d)
  ),
  format.pval = at_digits(
    c(rep(list(0, c(0, 0.5), c(0, 0.0123456, NA), c(1e-3, 1e-4, 9.9e-5)), 6), draws(50, random_p)),
    1:6, format.pval
  ),
  signif = at_digits(vectors, 1:5, function(x, d) exact(signif(x, d))),
  round = at_digits(c(rep(edges[17], 6), vectors), 0:3, function(x, d) exact(round(x, d))),
  zapsmall = at_digits(vectors, 3:7, function(x, d) exact(zapsmall(x, d)))
)

# Layout ------------------------------------------------------------------------------------------

words <- c(
  "x", "(Intercept)", "poly(x, 2)1", "Ávila", "北京", "e\u0301", "a\tb", "a\\b", "a\001", "\u0085",
  "SpeciesVersicolor:Sepal.Length", "1.5", "-20"
)
some_words <- function(n) sample(words, n, replace = TRUE)

recorded$named_vector <- cases(c(1, 2, 3, 5, 8, 12), function(n) {
  x <- setNames(some_words(n), some_words(n))
  gap <- pick(1:2)
  list(
    names = I(names(x)), cells = I(unname(x)), gap = gap,
    answer = printed(print(x, quote = FALSE, print.gap = gap))
  )
})
recorded$matrix <- cases(1:8, function(n) {
  x <- matrix(some_words(2 * n), 2, dimnames = list(some_words(2), some_words(n)))
  gap <- pick(1:2)
  right <- n %% 2 == 0
  list(
    rows = I(rownames(x)), columns = I(colnames(x)), cells = t(x), gap = gap, right = right,
    answer = printed(print(x, quote = FALSE, print.gap = gap, right = right))
  )
})
recorded$numeric_matrix <- cases(1:8, function(n) {
  x <- matrix(replicate(n, random_vector(3)), 3, dimnames = list(some_words(3), some_words(n)))
  x[2] <- NA
  digits <- pick(c(3, 7))
  c(table_of(x), digits = digits, answer = printed(print(x, digits = digits)))
})

# Tables of fits ----------------------------------------------------------------------------------

fits <- list(
  lm(mpg ~ wt + hp + qsec, mtcars),
  lm(I(mpg * 1e9) ~ wt + I(hp * 1e12), mtcars),
  lm(I(mpg / 1e9) ~ wt + factor(cyl), mtcars),
  lm(drat - 3.6 ~ scale(qsec), mtcars),
  lm(Petal.Width ~ Species * poly(Sepal.Length, degree = 2, raw = TRUE), iris)
)
saturated <- lm(y ~ x + z + w, list(y = c(1, 3, 2), x = c(1, 2, 4), z = c(2, 4, 8), w = c(1, 0, 5)))
padded <- function(fit) coef(summary(fit))[match(names(coef(fit)), names(na.omit(coef(fit)))), ]
random_coefficients <- function(n = pick(1:3)) {
  estimate <- random_vector(n)
  x <- cbind(estimate, abs(estimate) * 10^runif(n, -2, 1), rnorm(n, 0, 10), random_p(n))
  structure(x, dimnames = list(letters[1:n], colnames(coef(summary(fits[[1]])))))
}

coefficients <- c(
  lapply(fits, function(fit) coef(summary(fit))),
  list(`rownames<-`(padded(saturated), names(coef(saturated)))),
  draws(25, random_coefficients)
)
recorded$printCoefmat <- c(
  cases(coefficients, function(x) {
    c(table_of(x), digits = 4, answer = printed(printCoefmat(x, digits = 4)))
  }),
  cases(fits[1:3], function(fit) {
    x <- lmtest::coeftest(fit)
    c(table_of(x[, ]), digits = 5, answer = gsub("^.*coefficients:\n\n|\n$", "", printed(x)))
  })
)

small <- lm(mpg ~ wt, mtcars)
anovas <- c(
  lapply(fits, anova), lapply(fits, drop1, test = "F"), lapply(fits[-3], car::Anova),
  list(
    anova(saturated), drop1(saturated, test = "F"), anova(small, fits[[1]]),
    anova(fits[[1]], small, test = "Chisq"), drop1(fits[[1]]), drop1(fits[[1]], test = "Chisq"),
    drop1(fits[[1]], scale = 6, test = "F"), add1(small, ~ . + hp + am, test = "F"),
    car::linearHypothesis(fits[[1]], "hp = 0"),
    car::linearHypothesis(fits[[1]], "hp = 0", white.adjust = TRUE)
  )
)
recorded$anova <- cases(anovas, function(x) {
  attr(x, "heading") <- NULL
  c(table_of(x), answer = printed(x))
})

recorded$correlation <- cases(c(fits, list(saturated)), function(fit) {
  x <- summary(fit, correlation = TRUE)
  c(table_of(x$correlation), answer = gsub("^.*of Coefficients:\n|\n$", "", printed(x)))
})

# Sort order --------------------------------------------------------------------------------------

alphabets <- list(
  ascii = intToUtf8(32:126), ties = "aAbB _-1.\t", latin = intToUtf8(c(97:122, 161:382)),
  ligatures = "aAáÁàâäåãæÆeEéèêsSßoOøöœdđðłl", vietnamese = "aăâấậeêệoôơớuưựdđ",
  greek = "aαΑάβΒσΣςωΩώµ", cyrillic = "aаАгґдђеЕёєиіїйЙјљяЯ", asian = "a한국あアかがカっつー中文北京",
  symbols = "aZ09 -–—'‘’\"“”….•$€<≤≥−+™"
)
recorded$sort <- cases(names(alphabets), function(name) {
  characters <- strsplit(alphabets[[name]], "")[[1]]
  texts <- replicate(150, paste(sample(characters, pick(2:3), replace = TRUE), collapse = ""))
  list(alphabet = name, answer = sort(unique(c(characters, texts))))
})

for (topic in names(recorded)) record_each(topic, recorded[[topic]])
write_records("text")
