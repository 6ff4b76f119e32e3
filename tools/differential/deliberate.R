# R made to do what linmod does on purpose.

# The fit, with every constant that it took from the data written into its variables.
for_new_rows <- function(fit, data) {
  own <- attr(fit$terms, "predvars")
  value <- function(call) eval(call, data, environment(fit$terms))
  fixed <- as.call(lapply(own, function(variable) remembered(uncoded(variable), value)))
  if (!identical(fixed, own)) {
    note_deliberate("the fit's means, scales, breaks and levels are remembered for new rows")
    attr(fit$terms, "predvars") <- fixed
  }
  removed <- intersect(names(fit$xlevels), removed_variables(fit$terms))
  if (length(removed)) {
    note_removed()
    fit$xlevels[removed] <- NULL
  }
  fit
}

# The fit already holds the levels and the contrasts that these calls chose.
uncoded <- function(call) {
  if (is.call(call) && deparse1(call[[1]]) %in% c("C", "relevel")) call[[2]] else call
}

remembered <- function(call, value) {
  if (!is.call(call)) return(call)
  name <- deparse1(call[[1]])
  if (name %in% c("mean", "median")) return(value(call))
  if (name == "scale") return(makepredictcall(value(call), call))
  if (name == "cut" && is.numeric(call[[3]])) {
    breaks <- equal_breaks(value(call[[2]]), call[[3]])
    return(bquote(cut(.(call[[2]]), .(breaks), labels = .(levels(value(call))))))
  }
  for (at in seq_along(call)[-1]) {
    if (is.call(call[[at]])) call[[at]] <- remembered(call[[at]], value)
  }
  call
}

# As ?cut has it: equal pieces of the range, whose ends are then moved out by 0.1% of it.
equal_breaks <- function(x, pieces) {
  ends <- range(x, na.rm = TRUE)
  width <- diff(ends)
  if (width > 0) {
    inner <- seq(ends[1], ends[2], length.out = pieces + 1)[-c(1, pieces + 1)]
    return(c(ends[1] - width / 1000, inner, ends[2] + width / 1000))
  }
  margin <- if (ends[1] == 0) 1e-3 else abs(ends[1]) / 1000
  seq(ends[1] - margin, ends[2] + margin, length.out = pieces + 1)
}

# Those in no term, as after y ~ . - g, under their names in the model frame.
removed_variables <- function(terms) {
  variables <- vapply(as.list(attr(terms, "variables"))[-1], deparse1, "")
  factors <- attr(terms, "factors")
  used <- if (length(factors)) rowSums(factors) > 0 else logical(length(variables))
  used[c(attr(terms, "response"), attr(terms, "offset"))] <- TRUE
  variables[!used]
}

note_removed <- function() note_deliberate("the levels of a factor removed with - do not matter")

# R wants contrasts for every factor in the frame, even one that is in no term.
with_two_levels <- function(frame, terms) {
  for (name in intersect(names(frame), removed_variables(terms))) {
    x <- frame[[name]]
    if ((is.factor(x) || is.character(x)) && nlevels(as.factor(x)) < 2) {
      note_removed()
      frame[[name]] <- factor(x, c(levels(as.factor(x)), "second", "third"))
    }
  }
  frame
}

of_used_factors <- function(contrasts, frame, terms) {
  for (name in intersect(names(contrasts), removed_variables(terms))) {
    if (!is.matrix(contrasts[[name]])) next
    if (nrow(contrasts[[name]]) == nlevels(as.factor(frame[[name]]))) next
    note_removed()
    contrasts[[name]] <- "contr.treatment"
  }
  contrasts
}

# When a level has no rows, R drops it and forgets the contrasts that C chose.
with_chosen_contrasts <- function(frame, terms) {
  for (call in as.list(attr(terms, "variables"))[-1]) {
    name <- deparse1(call)
    coded <- is.call(call) && identical(call[[1]], quote(C)) && is.factor(frame[[name]])
    if (!coded || !is.null(attr(frame[[name]], "contrasts")) || nlevels(frame[[name]]) < 2) next
    note_deliberate("C keeps its contrasts when a level has no rows")
    if (!is.null(call$base)) {
      base <- levels(eval(call[[2]], environment(terms)$d))[call$base]
      call$base <- match(base, levels(frame[[name]]))
      if (is.na(call$base)) seen$evidence$no_base <- TRUE
    }
    call[[2]] <- frame[[name]]
    frame[[name]] <- eval(call, environment(terms))
  }
  frame
}

# In a comparison with a constant, the float32 nearest to that constant stands for it.
as_written <- function(x, expression, constants) {
  if (!is.name(expression) || !as.character(expression) %in% seen$float32) return(x)
  if (!is.numeric(constants)) return(x)
  bytes <- writeBin(as.double(constants), raw(), size = 4)
  rounded <- readBin(bytes, "double", length(constants), size = 4)
  at <- match(x, rounded, incomparables = NA)
  moved <- which(x != constants[at])
  if (length(moved)) note_deliberate("a float32 column is compared at its own precision")
  replace(x, moved, constants[at[moved]])
}

at_float32 <- function(name) {
  own <- get(name, baseenv())
  function(x, y, ...) {
    counts_bins <- name == "cut" && length(y) == 1 && is.numeric(x) && any(is.finite(x))
    constants <- if (counts_bins) equal_breaks(x, y)[-c(1, y + 1)] else y
    own(as_written(x, substitute(x), constants), y, ...)
  }
}
