# The functions that give a network or a table rather than r. Each only names one of the keywords.

top_k <- function(x, k, ...) run_job(read_call(x, list(top_k = k, ...)))

edges <- function(x, threshold = NULL, fdr = NULL, ...) {
  call <- read_call(x, list(threshold = threshold, fdr = fdr, ...))
  if (!any(c("threshold", "fdr", "top_k", "density", "max_p", "within") %in% names(call$keywords))) {
    abort("usage", "say which pairs to keep, with threshold, fdr, max_p, density or within")
  }
  run_job(call)
}

summarize <- function(x, what, ...) run_job(read_call(x, list(summary = what, ...)))

tom <- function(x, power = 6, ...) {
  keywords <- list(power = power, ...)
  keywords$tom <- keywords[["tom"]] %||% TRUE
  run_job(read_call(x, keywords))
}

soft_threshold <- function(x, ...) {
  plan <- run_job(read_call(x, list(soft_threshold = TRUE, ...)), keeps = FALSE)
  if (!is.null(plan)) return(plan)
  search <- last_report()$soft_threshold
  structure(list2DF(lapply(search$fits, as.double)), estimate = search$power %||% NA_real_)
}
