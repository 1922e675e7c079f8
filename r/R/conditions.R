abort <- function(kind, ...) {
  stop(errorCondition(paste0(...), class = c(paste0("corrgpu_", kind, "_error"), "corrgpu_error")))
}

warn <- function(sentence) {
  warning(warningCondition(sentence, class = "corrgpu_warning"))
}

# `show(share)` draws a bar on the console, and `finish()` ends it.
progress_bar <- function(wanted) {
  bar <- NULL
  list(
    show = function(share) {
      if (!wanted) return(NULL)
      if (is.null(bar)) bar <<- utils::txtProgressBar(style = 3, file = stderr())
      utils::setTxtProgressBar(bar, share)
    },
    finish = function() if (!is.null(bar)) close(bar)
  )
}
