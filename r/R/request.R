# From a call's inputs and keywords to the options of the library's request.

# Keywords that the package handles itself.
own_keywords <- c("y", "with", "use", "quiet", "dry_run")

# A list of `x` (its members), `y` (NULL for none) and the `keywords` that are left for the library.
read_call <- function(x, keywords) {
  keywords <- given_keywords(keywords)
  if (all(c("y", "with") %in% names(keywords))) abort("usage", "y and with are the same; give one")
  if (all(c("use", "missing") %in% names(keywords))) abort("usage", "use and missing are the same; give one")
  if ("use" %in% names(keywords)) keywords$missing <- uses[[match_use(keywords[["use"]])]]
  keywords$method <- match_method(keywords[["method"]])
  # R's numbers are doubles, whatever the input's are.
  keywords$precision <- keywords[["precision"]] %||% "f64"

  y <- keywords[["y"]] %||% keywords[["with"]]
  call <- list(
    x = read_members(x, "x", keywords[["by"]]),
    y = if (!is.null(y)) read_input(y, "y", keywords[["with_by"]] %||% keywords[["by"]])
  )
  c(call, list(keywords = without_spent_by(keywords, call)))
}

# read_input() has turned R's own objects as `by` says, so the library needs it only for files.
without_spent_by <- function(keywords, call) {
  y_is_file <- is.character(call$y)
  x_is_file <- !all(vapply(call$x, is_in_memory, NA))
  spent <- c(by = !x_is_file && !y_is_file, with_by = is_in_memory(call$y))
  for (name in intersect(names(spent)[spent], names(keywords))) {
    if (!isTRUE(keywords[[name]] %in% c("rows", "columns"))) {
      abort("usage", name, " is \"columns\" or \"rows\" for a matrix or a data frame")
    }
    keywords[[name]] <- NULL
  }
  keywords
}

# A list of the request's `options` and the engine's `resources`.
make_request <- function(call) {
  keywords <- call$keywords[setdiff(names(call$keywords), own_keywords)]
  table <- lapply(names(keywords), find_option)
  inputs <- named_inputs(call, names(keywords), vapply(table, `[[`, "", "step"))
  options <- Map(as_option, table, with_name_lists(keywords, inputs))
  names(options) <- names(keywords)
  is_set <- !vapply(options, is.null, NA)
  is_resource <- vapply(table, `[[`, NA, "is_resource")
  list(options = c(inputs, options[is_set & !is_resource]), resources = options[is_set & is_resource])
}

# Two of R's objects are paired by position, as in stats::cor. Their row names serve to match files and to prepare.
named_inputs <- function(call, keywords, steps) {
  has_file <- any(vapply(c(call$x, list(call$y)), is.character, NA))
  needs_names <- has_file || "prepare" %in% steps || "window" %in% keywords
  inputs <- lapply(call$x, with_names, observations = needs_names)
  names(inputs) <- rep("input", length(inputs))
  c(inputs, if (!is.null(call$y)) list(with = with_names(call$y, observations = has_file)))
}

with_name_lists <- function(keywords, inputs) {
  pick <- function(keyword, input, names, count) {
    if (!keyword %in% names(keywords)) return()
    if (!is_in_memory(input)) input <- list()
    keywords[[keyword]] <<- as_name_list(keywords[[keyword]], keyword, input[[names]], input[[count]])
  }
  pick("variables", inputs[[1]], "variables", "variable_count")
  pick("query", inputs[[1]], "variables", "variable_count")
  pick("with_variables", inputs[["with"]], "variables", "variable_count")
  pick("observations", inputs[[1]], "observations", "observation_count")
  regress <- keywords[["regress"]]
  regressors <- if (!are_paths(regress)) list(names = colnames(regress), count = NCOL(regress))
  pick("regress_columns", regressors, "names", "count")
  keywords
}
