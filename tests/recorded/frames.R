# The frames of means.R and checks.R. answers.py builds the same ones.
source("tests/recorded/record.R")
suppressMessages({library(emmeans); library(car); library(lmtest); library(broom)})
options(warn = -1)
icuSetCollate(locale = "en_US")

d <- read.csv("tests/recorded/models.csv")
d$o <- ordered(d$o, c("S", "M", "L"))
d$s <- paste0(d$g, d$i %% ifelse(d$g == "low", 3, 2))
d$k <- 2 * (d$i %% 3)
d$t <- as.numeric(d$g == "low")
d$`my h` <- paste0(d$h, "-1")
gap <- subset(d, g != "low" | h != "p")
apart <- subset(d, (g == "low") == (i > 5))

# Records a whole table. Row names that are only numbers are not compared.
add <- function(topic, model, answer, ...) record_fit(topic, model, whole_table(answer), ...)

whole_table <- function(answer) {
  answer <- suppressMessages(answer)
  if (!is.data.frame(answer)) answer <- as.data.frame(answer[, , drop = FALSE])
  as_table(answer, rows = if (anyNA(as.numeric(rownames(answer)))) rownames(answer))
}
