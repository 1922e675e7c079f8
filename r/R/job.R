# One run of the library, from a call that read_call() has read to its result.

# `keeps` is whether the result comes to R. Without it there are only files and the report.
run_job <- function(call, keeps = is.null(call$keywords[["out"]]), tests = FALSE, unit_diagonal = FALSE,
                    adjust_warnings = identity) {
  keywords <- call$keywords
  if (tests && !keeps) abort("usage", "cor_test() returns its result; for files, give cor() out, counts and p_values")
  bar <- progress_bar(!isTRUE(keywords[["quiet"]]) && getOption("corrgpu.progress", interactive() || isatty(stderr())))
  on.exit(bar$finish())
  dry_run <- isTRUE(keywords[["dry_run"]])
  outcome <- .Call(c_run, c(make_request(call), list(
    keeps = keeps, tests = tests, unit_diagonal = unit_diagonal, dry_run = dry_run, progress = bar$show,
    attributes = function(axes, upper) matrix_attributes(call, axes, upper)
  )))
  for (sentence in adjust_warnings(outcome$warnings)) warn(sentence)
  if (!is.null(outcome$error)) abort(outcome$kind, outcome$error)
  if (dry_run) return(last_report())
  if (is.null(outcome$axes)) invisible() else as_result(call, outcome, tests)
}

last_report <- function() {
  json <- .Call(c_report)
  if (!is.null(json)) jsonlite::parse_json(json, simplifyVector = TRUE)
}

release <- function() invisible(.Call(c_release))

.onLoad <- function(...) { # nolint: object_name_linter.
  # The engine's threads and GPU context have to go before the libraries under them do.
  reg.finalizer(cache, function(...) release(), onexit = TRUE)
}

.onUnload <- function(...) release() # nolint: object_name_linter.
