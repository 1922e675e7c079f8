# From R's objects to what src/options.hpp takes: a path, or a list that describes an array and borrows its values.

# The members of an input: several for a list or for many paths, else one.
read_members <- function(x, name, by) {
  several <- (is.list(x) && !is.data.frame(x)) || are_paths(x)
  if (several && length(x) == 0) abort("input", "'", name, "' is empty")
  lapply(if (several) unname(x) else list(x), read_input, name = name, by = by)
}

are_paths <- function(x) is.character(x) && is.null(dim(x))

read_input <- function(x, name, by = NULL) {
  if (are_paths(x) && length(x) == 1) return(as_path(x))
  by_columns <- !identical(by, "rows")
  if (inherits(x, "sparseMatrix")) return(read_sparse(x, name, by_columns))
  if (is.data.frame(x)) refuse_words(x, name)
  if (is.data.frame(x) || inherits(x, "Matrix")) x <- as.matrix(x)
  if (!is.numeric(x) && !is.logical(x)) abort("input", "'", name, "' must be numeric")
  read_dense(x, name, by_columns)
}

as_path <- function(path) {
  if (is.na(path)) abort("input", "NA is not the name of a file")
  enc2native(path.expand(path))
}

refuse_words <- function(frame, name) {
  words <- !vapply(frame, function(column) is.numeric(column) || is.logical(column), NA)
  if (any(words)) abort("input", "'", name, "' must be numeric, but its column '", names(frame)[words][1], "' is not")
}

read_dense <- function(x, name, by_columns) {
  if (length(dim(x)) > 3) abort("input", "'", name, "' has more than three dimensions")
  # R's integer NA is the smallest integer, which the library would take for a number.
  if (!is.double(x) && anyNA(x)) storage.mode(x) <- "double"
  if (length(dim(x)) < 2) {
    return(c(list(values = x, members = 0, is_vector = TRUE), sides(name, c(length(x), 1), list(names(x), NULL), TRUE)))
  }
  members <- if (length(dim(x)) == 3) dim(x)[3] else 0
  if (length(dim(x)) == 3 && members == 0) abort("input", "'", name, "' is empty")
  c(list(values = x, members = members), sides(name, dim(x), dimnames(x), by_columns))
}

read_sparse <- function(x, name, by_columns) {
  for (form in c("dMatrix", "generalMatrix", "CsparseMatrix")) x <- methods::as(x, form)
  if (length(x@p) != ncol(x) + 1 || length(x@i) != length(x@x)) abort("input", "'", name, "' is not a valid matrix")
  c(list(values = x@x, starts = x@p, indices = x@i), sides(name, dim(x), dimnames(x), by_columns))
}

sides <- function(name, size, names, by_columns) {
  variables <- if (by_columns) 2 else 1
  list(
    name = name, by_columns = by_columns, variable_count = size[variables], observation_count = size[3 - variables],
    variable_names = names[[variables]], observation_names = names[[3 - variables]]
  )
}

is_in_memory <- function(input) is.list(input)

# Gives the library the names. Variables without any go by their numbers, so that messages count from 1.
with_names <- function(input, observations) {
  if (!is_in_memory(input)) return(input)
  input$variables <- as_utf8(input$variable_names %||% seq_len(input$variable_count))
  if (observations) input$observations <- as_utf8(input$observation_names)
  input
}

# Weights, regressors or a mask. The library takes them as a file holds them, with a row for each of R's rows.
read_companion <- function(x, name) {
  input <- read_input(as_table(if (name %in% c("mask", "with_mask")) as.vector(x) else x, name), name, by = "rows")
  if (!is_in_memory(input)) return(input)
  c(input, list(variables = as_utf8(input$variable_names), observations = as_utf8(input$observation_names)))
}

as_table <- function(x, name) {
  is_words <- is.factor(x) || (are_paths(x) && length(x) > 1)
  if (is_words && name == "regress") x <- data.frame(x, row.names = names(x))
  if (is.data.frame(x)) return(as_indicators(x))
  if (is.numeric(x) || is.logical(x)) as.matrix(x) else x
}

# A column of words becomes a column of 0 and 1 for each word. They keep the column's name, so a list picks them all.
as_indicators <- function(frame) {
  blocks <- Map(function(column, name) {
    if (is.character(column) || is.factor(column)) column <- outer(as.character(column), levels(factor(column)), `==`)
    matrix(as.double(column), nrow(frame), dimnames = list(NULL, rep(name, NCOL(column))))
  }, frame, names(frame))
  values <- do.call(cbind, unname(blocks))
  if (.row_names_info(frame) > 0) rownames(values) <- rownames(frame)
  values
}

as_utf8 <- function(texts) enc2utf8(as.character(texts))

`%||%` <- function(value, default) if (is.null(value)) default else value
