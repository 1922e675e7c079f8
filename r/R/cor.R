# cor(), and what it takes to agree with stats::cor where the library's own conventions differ.

cor <- function(x, y = NULL, use = "everything", method = "pearson", ...) {
  keywords <- given_keywords(list(...))
  if (isTRUE(keywords[["cosine"]])) method <- "cosine"
  keywords <- from_wgcna(keywords)
  follows_use <- !missing(use) || is.null(keywords[["missing"]])
  call <- read_call(x, c(list(y = y, use = if (follows_use) match_use(use), method = method), keywords))
  if (is_vector(call$x[[1]]) && is.null(call$y)) abort("usage", "supply both 'x' and 'y' or a matrix-like 'x'")
  if (!follows_use) return(run_job(call))

  steps <- vapply(setdiff(names(keywords), own_keywords), function(name) find_option(name)$step, "")
  changes_values <- any(steps %in% c("prepare", "statistic", "function") & names(steps) != "precision")
  if (changes_values || !call$keywords$method %in% stats_methods) {
    return(run_job(call, adjust_warnings = stats_warnings))
  }
  as_stats_cor(call, match_use(use), all(steps != "result"))
}

# WGCNA calls whichever `cor` it finds with the arguments of its own. `quick` allows an approximation, and needs none.
from_wgcna <- function(keywords) {
  if (any(c("weights.x", "weights.y") %in% names(keywords))) {
    abort("usage", "a weight for each value is not supported; weights takes one for each observation")
  }
  if (isTRUE(keywords[["nThreads"]] > 0)) keywords$threads <- keywords[["nThreads"]]
  keywords$max_outliers <- keywords[["max_outliers"]] %||% keywords[["maxPOutliers"]]
  keywords[setdiff(names(keywords), c("cosine", "indent", "maxPOutliers", "nThreads", "quick", "verbose"))]
}

as_stats_cor <- function(call, use, gives_matrix) {
  inputs <- Filter(Negate(is.null), c(call$x, list(call$y)))
  if (gives_matrix && length(call$x) == 1 && all(vapply(inputs, is_plain_matrix, NA))) {
    values <- lapply(inputs, `[[`, "values")
    check_as_stats(values, use)
    # With nothing to compute, all that is left is R's choice between an error, NA and an empty matrix.
    if (is_degenerate(values, use)) return(stats::cor(values[[1]], call$y$values, use))
  }
  if (call$keywords$method != "pearson") {
    call$x <- lapply(call$x, with_finite_ends)
    call["y"] <- list(with_finite_ends(call$y))
  }
  run_job(call, unit_diagonal = use != "pairwise.complete.obs", adjust_warnings = stats_warnings)
}

is_plain_matrix <- function(input) is_in_memory(input) && is.null(input$starts) && input$by_columns && !input$members

check_as_stats <- function(values, use) {
  lengths <- vapply(values, NROW, 0)
  if (any(lengths != lengths[1])) {
    abort("input", "incompatible dimensions: 'x' has ", lengths[1], " observations and 'y' has ", lengths[2])
  }
  if (use == "all.obs" && any(vapply(values, anyNA, NA))) abort("input", "missing observations in cov/cor")
}

is_degenerate <- function(values, use) {
  if (any(lengths(values) == 0) || NROW(values[[1]]) < 2) return(TRUE)
  uses[[use]] == "complete" && sum(do.call(stats::complete.cases, values)) < 2
}

# R ranks an infinite value, where the library would take it for a gap.
with_finite_ends <- function(input) {
  if (!is_in_memory(input) || !any(is.infinite(input$values))) return(input)
  input$values <- pmax(pmin(input$values, .Machine$double.xmax), -.Machine$double.xmax)
  input
}

# `use` has said what a gap does, so stats::cor warns only of constants. Nor does it mind names that repeat.
stats_warnings <- function(sentences) {
  is_survey <- grepl("( has|:) [0-9]+ (missing cell|constant variable)", sentences)
  of_constants <- is_survey & grepl("[0-9]+ constant variable", sentences)
  sentences[of_constants] <- paste0("the standard deviation is zero: ", sentences[of_constants])
  sentences[of_constants | !(is_survey | grepl("^[xy]: [0-9]+ duplicate name", sentences))]
}

cor_test <- function(x, y = NULL, ...) run_job(read_call(x, list(y = y, ...)), tests = TRUE)
