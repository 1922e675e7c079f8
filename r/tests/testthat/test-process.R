press_ctrl_c <- function(after_seconds) {
  system(sprintf("(sleep %g; kill -INT %d)", after_seconds, Sys.getpid()), wait = FALSE)
}

test_that("a long call shows its progress, Ctrl-C stops it, and the next call works", {
  before <- options(corrgpu.progress = TRUE)
  on.exit(options(before))
  # Over a minute of work on one thread. A signal that came after the job's end would halt R.
  x <- sample_matrix(200, 30000, gaps = 0.1)
  shown <- capture.output(type = "message", ended <- tryCatch(interrupt = function(condition) "interrupted", {
    press_ctrl_c(2.5)
    summarize(x, "mean", method = "kendall", device = "cpu", threads = 1)
  }))
  expect_identical(ended, "interrupted")
  expect_match(paste(shown, collapse = ""), "[0-9]%")
  expect_as_stats(sample_matrix())
})

test_that("forked children compute with engines of their own", {
  x <- sample_matrix(50, 1200)
  expected <- cor(x, device = "cpu", threads = 2)
  results <- parallel::mclapply(1:2, function(child) cor(x, device = "cpu", threads = 2), mc.cores = 2)
  expect_identical(results, list(expected, expected))
  release()
  expect_identical(cor(x, device = "cpu", threads = 2), expected)
})
