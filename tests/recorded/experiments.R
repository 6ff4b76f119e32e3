# Records R's answers in experiments.jsonl. Needs emmeans, multcomp, car, broom and jsonlite.
source("tests/recorded/record.R")
suppressMessages({library(emmeans); library(broom)})
options(useFancyQuotes = FALSE, width = 80)
frames <- list(oats = MASS::oats, co2 = transform(as.data.frame(CO2), Plant = factor(Plant, ordered = FALSE)),
               mtcars = mtcars, airquality = airquality, warpbreaks = warpbreaks)

# Records the print of `expression`, which sees the frame as `d`, beside linmod's way to say it.
same <- function(data, python, expression, topic = "text") {
  result <- suppressWarnings(suppressMessages(eval(str2lang(expression), list(d = frames[[data]]))))
  if (topic == "numbers") result <- as.data.frame(result)
  answer <- if (topic == "text") printed(print(result)) else as_table(result[sapply(result, is.numeric)], rows = NULL)
  record(topic, data = data, python = python, answer = answer)
}
both <- function(data, wrapper, fit, formula, python = wrapper, topic = "text") {
  same(data, sprintf(python, sprintf("%s('%s', d)", fit, formula)), sprintf(wrapper, sprintf("%s(%s, data = d)", fit, formula)), topic)
}

experiments <- list(
  oats = c("Y ~ N * V + Error(B/V)", "Y ~ N * V + Error(B/(N * V))", "Y ~ B + N * V + Error(B:V)", "Y ~ B * N * V + Error(B)",
           "Y ~ Error(B) + N", "Y ~ 1 + Error(B/V)", "Y ~ B * N * V", "Y ~ 1", "Y ~ 0 + V", "log(Y) ~ V/N + Error(B/V)"),
  co2 = c("uptake ~ Type * Treatment * factor(conc) + Error(Plant)", "uptake ~ Type * log(conc) + Error(Plant)"),
  mtcars = c("cbind(mpg, hp) ~ wt + factor(cyl)", "mpg ~ factor(cyl) * factor(gear)"),
  airquality = "Ozone ~ factor(Month)"
)
for (data in names(experiments)) for (formula in experiments[[data]]) {
  both(data, "%s", "aov", formula)
  # One mean square of the oats is exactly 6673.5, which R rounds as its noise falls.
  both(data, "summary(%s)", "aov", sub("^Y", "sqrt(Y)", formula))
}
both("mtcars", "glance(%s)", "aov", "mpg ~ wt", topic = "numbers")

for (formula in c("cbind(mpg, hp, qsec) ~ wt + factor(cyl) * am", "cbind(mpg, hp) ~ 0 + factor(carb) + wt")) {
  for (test in c("Pillai", "Wilks", "Hotelling-Lawley", "Roy")) {
    both("mtcars", sprintf("anova(%%s, test='%s')", test), "lm", formula)
    both("mtcars", sprintf("car::Anova(%%s, test='%s')", test), "lm", formula, sprintf("Anova(%%s, test_statistic='%s')", test))
    same("mtcars", sprintf("anova(f := lm('%s', d), update(f, '. ~ . - wt'), update(f, '. ~ 1'), test='%s')", formula, test),
         sprintf("{f <- lm(%s, d); anova(f, update(f, . ~ . - wt), update(f, . ~ 1), test='%s')}", formula, test))
  }
  for (verb in c("vcov", "confint", "rstandard", "rstudent", "dffits", "covratio", "cooks.distance")) {
    both("mtcars", paste0(verb, "(%s)"), "lm", formula, paste0(sub(".", "_", verb, fixed = TRUE), "(%s)"), "numbers")
  }
}
both("mtcars", "anova(%s)", "lm", "cbind(mpg, hp) ~ factor(cyl) * factor(gear)")

for (center in c("median", "mean")) for (case in list(c("warpbreaks", "breaks ~ wool * tension"), c("airquality", "Ozone ~ factor(Month)"))) {
  same(case[1], sprintf("levene_test('%s', d, center='%s')", case[2], center), sprintf("car::leveneTest(%s, d, center = %s)", case[2], center))
}

options(contrasts = c("contr.sum", "contr.poly"))
both("mtcars", "car::Anova(%s, type=3)", "lm", "cbind(mpg, hp) ~ factor(cyl) * factor(am)", "Anova(%s, type=3)")
for (spec in c("V", "N", "V | N", "N | V", "N * V")) {
  means <- sprintf("emmeans(%%s, ~ %s)", spec)
  ours <- sprintf("emmeans(%%s, '~ %s')", spec)
  for (verb in c("%s", "pairs(%s, adjust='holm')", "confint(pairs(%s, adjust='bonferroni'))")) {
    both("oats", sprintf(verb, means), "aov", "Y ~ N * V + Error(B/V)", paste0(sprintf(verb, ours), ".table"), "numbers")
  }
  fit <- aov(Y ~ N * V + Error(B/V), MASS::oats)
  letters_ <- suppressMessages(multcomp::cld(emmeans(fit, as.formula(paste("~", spec))), Letters = letters))
  record("letters", spec = paste("~", spec), answer = I(trimws(letters_$.group)))
}
write_records("experiments")
