# Evidence of the causes for which linmod refuses a model that R accepts. refusals.py weighs it.

# Every model that R builds passes through here, those of add1 and step too.
inspect_frame <- function(frame, terms) {
  inspect_text(frame, terms)
  own <- attributes(attr(frame, "terms"))
  cramped <- Map(has_no_room, as.list(own$variables), as.list(own$predvars))
  if (any(unlist(cramped))) seen$evidence$no_room <- TRUE
}

inspect_text <- function(frame, terms) {
  text <- setdiff(names(Filter(is.character, frame)), removed_variables(terms))
  if (!length(text) || length(seen$evidence$text) >= length(text)) return()
  seen$evidence$text <- as.list(frame[text])
  wrapped <- call("~", terms[[2]], with_factors(formula(terms)[[3]], text))
  seen$evidence$with_factors <- deparse1(wrapped)
}

# The right side of a formula, with factor() around these variables.
with_factors <- function(side, names) {
  if (is.name(side) && as.character(side) %in% names) return(call("factor", side))
  if (is.call(side) && deparse1(side[[1]]) %in% c("+", "-", "*", "/", ":", "^", "(", "%in%")) {
    side[-1] <- lapply(side[-1], with_factors, names)
  }
  side
}

# `fixed` is the call as `written`, with the knots that R chose.
has_no_room <- function(written, fixed) {
  if (!is.call(fixed) || is.null(fixed$Boundary.knots)) return(FALSE)
  ends <- fixed$Boundary.knots
  knots <- fixed$knots
  on_one_end <- length(knots) && (all(knots == ends[1]) || all(knots == ends[2]))
  outside <- any(knots < ends[1] | knots > ends[2])
  # Around a single value, ns makes up its boundary.
  made_up <- isTRUE(all.equal(ends, mean(ends) * c(7, 9) / 8)) && all(knots == mean(ends))
  ends[1] >= ends[2] || made_up || outside || (on_one_end && is.null(written$knots))
}

inspect_contrasts <- function(fit, scope) {
  inner <- setdiff(all.vars(fit$terms), names(fit$model))
  if (any(names(eval(fit$call$contrasts, scope)) %in% inner)) seen$evidence$inner_contrasts <- TRUE
}

inspect_weights <- function(fit) {
  if (!is.null(fit$call$weights) && !any(fit$weights > 0)) seen$evidence$no_weight <- TRUE
  if (!nrow(fit$model)) seen$evidence$no_rows <- TRUE
  if (any(fit$weights < 0)) seen$evidence$negative_weight <- TRUE
  if (any(is.infinite(fit$residuals) | is.nan(fit$residuals)) && any(fit$weights == 0)) {
    numbers <- as.matrix(Filter(is.numeric, fit$model))
    if (any(is.infinite(numbers[fit$weights == 0, ]))) seen$evidence$weightless_infinity <- TRUE
  }
}

# The rows that two model frames share, if either has others too.
inspect_rows <- function(one, other) {
  if (!identical(rownames(one), rownames(other)) && is.null(seen$evidence$shared_rows)) {
    seen$evidence$shared_rows <- intersect(rownames(one), rownames(other))
  }
}
