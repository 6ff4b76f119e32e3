# What the corrections record as they run, and how they are put in place of R's own functions.

seen <- new.env()
plain <- mget(envir = asNamespace("stats"), c(
  "add1", "drop1", "lm.fit", "lm.wfit", "lm.influence", "contr.poly", "model.matrix.default",
  "glm.fit", "logLik.glm", "extractAIC.glm", "predict.lm"
))

note_deliberate <- function(kind) seen$notes <- union(seen$notes, paste0("deliberate: ", kind))
note_doubt <- function(kind) seen$notes <- union(seen$notes, paste0("unchecked: ", kind))
note_noise <- function(kind) seen$notes <- union(seen$notes, paste0("rounding noise: ", kind))
note_fault <- function(kind) seen$notes <- union(seen$notes, paste0("R's own fault: ", kind))

# Within stats itself, since step, predict and the rest call these out of sight.
with_replaced <- function(functions, code) {
  replace_in_stats(functions)
  on.exit(replace_in_stats(plain[names(functions)]))
  code
}

replace_in_stats <- function(functions) {
  stats <- asNamespace("stats")
  methods <- stats[[".__S3MethodsTable__."]]
  for (name in names(functions)) {
    unlockBinding(name, stats)
    assign(name, functions[[name]], stats)
    if (exists(name, methods, inherits = FALSE)) assign(name, functions[[name]], methods)
  }
}
