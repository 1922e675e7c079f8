# Variables in three groups, with a share of `gaps` missing.
sample_matrix <- function(observations = 30, variables = 8, gaps = 0, seed = 1) {
  set.seed(seed)
  factors <- matrix(rnorm(observations * 3), observations)
  x <- factors[, seq_len(variables) %% 3 + 1] + rnorm(observations * variables)
  x[runif(length(x)) < gaps] <- NA
  dimnames(x) <- list(paste0("s", seq_len(observations)), paste0("g", seq_len(variables)))
  x
}

# Unlike expect_equal(), it bounds every single value and tells NA from NaN.
expect_same <- function(actual, expected, bound = 1e-12) {
  testthat::expect_identical(attributes(actual), attributes(expected))
  testthat::expect_identical(is.na(actual), is.na(expected))
  testthat::expect_identical(is.nan(actual), is.nan(expected))
  testthat::expect_lte(max(0, abs(actual - expected), na.rm = TRUE), bound)
}

expect_as_stats <- function(...) expect_same(cor(...), stats::cor(...))

every_use <- c("everything", "complete.obs", "na.or.complete", "pairwise.complete.obs")
