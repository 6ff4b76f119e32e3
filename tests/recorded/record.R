# What the scripts in this folder share. Each writes the JSON Lines file of its own name.
# Run them from the root of the repository: LANG=C.UTF-8 Rscript tests/recorded/models.R

records <- list(list(topic = "version", version = R.version.string))

# One record, which becomes one line. Wrap in I() what must stay a list at length one.
record <- function(topic, ...) records[[length(records) + 1]] <<- list(topic = topic, ...)

record_each <- function(topic, cases) for (case in cases) do.call(record, c(list(topic), case))

write_records <- function(name, digits = I(11)) {
  lines <- sapply(records, jsonlite::toJSON, auto_unbox = TRUE, digits = digits, na = "null", null = "null")
  writeLines(lines, sprintf("tests/recorded/%s.jsonl", name), useBytes = TRUE)
}

# A call for replay.py to make: the name of a linmod function, and its keyword arguments.
verb <- function(.name, ...) list(verb = .name, ...)

# A fit: the name of a frame, and arguments as linmod's lm() takes them.
model <- function(formula, ..., data = "d") list(data = data, arguments = list(formula = formula, ...))

# R's fit of such a model.
lm_of <- function(model) {
  given <- model$arguments
  arguments <- lapply(given[names(given) %in% c("formula", "subset", "weights", "offset")], str2lang)
  if (!is.null(given$na_action)) arguments$na.action <- as.name(paste0("na.", given$na_action))
  if (!is.null(given$contrasts)) arguments$contrasts <- as.call(c(quote(list), given$contrasts))
  eval(as.call(c(quote(lm), arguments, data = as.name(model$data))), globalenv())
}

# Records R's answer, and the calls that lead linmod from the model to the same answer.
record_fit <- function(topic, model, answer, ...) {
  calls <- list(c(verb("lm"), model$arguments), ...)
  record(topic, data = model$data, calls = calls, answer = answer)
}

# A data frame or a matrix as records.assert_table reads it: the first rows, column by column.
as_table <- function(x, first = nrow(x), rows = rownames(x)) {
  cell <- function(value) if (is.infinite(value)) as.character(value) else value
  column <- function(j) lapply(as.vector(if (is.matrix(x)) x[, j] else x[[j]]), cell)
  list(
    shape = dim(x),
    rows = if (length(rows)) I(head(rows, first)),
    columns = if (length(colnames(x))) I(colnames(x)),
    values = lapply(seq_len(ncol(x)), function(j) head(column(j), first))
  )
}

printed <- function(x) paste(capture.output(x), collapse = "\n")
