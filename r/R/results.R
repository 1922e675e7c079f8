# Names and shapes for what the library has computed. An `axis` is one side of the result, as src/tables.hpp has it.

as_result <- function(call, outcome, tests) {
  axes <- outcome$axes
  if (!is.null(outcome$edges)) return(as_edges(call, outcome$edges, axes))
  if (!is.null(outcome$summary)) {
    summary <- list2DF(outcome$summary)
    labels <- axis_labels(axes$rows, call$x[[1]])
    return(if (is.null(labels)) summary else `rownames<-`(summary, unique_labels(labels)))
  }
  matrices <- outcome[if (tests) c("r", "n", "p") else "r"]
  if (axes$members > 0 && !axes$symmetric) matrices <- lapply(matrices, aperm, c(2, 1, 3))
  if (tests) matrices else matrices$r
}

column_input <- function(call) call$y %||% call$x[[1]]

# The variables' names. Without any, their positions in the input if some were dropped, else NULL.
axis_labels <- function(axis, input) {
  names <- if (is_in_memory(input)) input$variable_names
  dropped <- length(axis$indices) > 0
  if (!is_in_memory(input) && length(axis$names) > 0) return(axis$names)
  if (!dropped) return(names)
  if (is.null(names)) as.character(axis$indices) else names[axis$indices]
}

unique_labels <- function(labels) make.unique(ifelse(is.na(labels), "NA", labels))

matrix_attributes <- function(call, axes, upper) {
  size <- c(axes$rows$count, axes$columns$count)
  labels <- list(axis_labels(axes$rows, call$x[[1]]), axis_labels(axes$columns, column_input(call)))
  if (upper) return(triangle_attributes(size[1], labels[[1]], axes$members, isTRUE(call$keywords[["distance"]])))
  if (axes$members > 0) return(array_attributes(c(rev(size), axes$members), c(rev(labels), list(NULL))))
  if (is_vector(call$x[[1]]) && is_vector(call$y)) list() else array_attributes(size, labels)
}

is_vector <- function(input) is_in_memory(input) && isTRUE(input$is_vector)

array_attributes <- function(size, labels) {
  list(dim = as.integer(size), dimnames = if (any(lengths(labels) > 0)) labels)
}

# The pairs come in the order of a `dist`, so distances are one.
triangle_attributes <- function(count, labels, members, is_distance) {
  if (members > 0) return(list(dim = as.integer(c(count * (count - 1) / 2, members))))
  if (!is_distance) return(list())
  list(Size = as.integer(count), Labels = labels, Diag = FALSE, Upper = FALSE, class = "dist")
}

as_edges <- function(call, columns, axes) {
  if ("row" %in% names(columns)) columns$row <- as_ends(columns$row, axes$rows, call$x[[1]])
  if ("col" %in% names(columns)) columns$col <- as_ends(columns$col, axes$columns, column_input(call))
  list2DF(columns)
}

# Positions in the input, whatever the filters dropped, so that x[, edges$row] is right. With names, a factor of them.
as_ends <- function(positions, axis, input) {
  names <- if (is_in_memory(input)) input$variable_names else axis$names
  names_are_the_inputs <- is_in_memory(input) || length(names) == 0
  if (length(axis$indices) > 0 && names_are_the_inputs) positions <- axis$indices[positions]
  if (length(names) == 0) positions else structure(positions, levels = unique_labels(names), class = "factor")
}
