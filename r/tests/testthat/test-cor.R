test_that("every method and use agrees with stats::cor", {
  x <- sample_matrix()
  x[c(2, 40, 41, 100)] <- NA
  y <- round(sample_matrix(variables = 3, gaps = 0.03, seed = 2))
  for (method in c("pearson", "kendall", "spearman")) {
    for (use in every_use) {
      expect_no_warning(expect_as_stats(x, use = use, method = method))
      expect_as_stats(x, y, use, method)
    }
    expect_as_stats(sample_matrix(), use = "all.obs", method = method)
  }
})

test_that("arguments match partially, and wrong ones are refused", {
  x <- sample_matrix(gaps = 0.05)
  expect_as_stats(x, u = "p", m = "s")
  expect_as_stats(x, method = c("pearson", "kendall", "spearman"))
  expect_error(cor(x, use = "some"), "invalid 'use' argument")
  expect_error(cor(x, method = "tau"), "should be one of")
  expect_error(cor(x, use = "all.obs"), "missing observations in cov/cor")
  expect_error(cor(x, x[-1, ]), "incompatible dimensions")
  expect_error(cor(1:5), "supply both 'x' and 'y'")
  expect_error(cor(iris), "column 'Species'")
  expect_error(cor(matrix(letters, 13)), "must be numeric")
})

test_that("shapes and names are those of stats::cor", {
  x <- sample_matrix()
  expect_as_stats(x[, 1], x[, 2])
  expect_as_stats(x, x[, 2])
  expect_as_stats(x[, 2], x)
  expect_as_stats(x[, 1, drop = FALSE])
  expect_as_stats(unname(x))
  expect_as_stats(unname(x), x)
  expect_as_stats(x, x[30:1, ])
  colnames(x)[1:4] <- c("same", "same", NA, "\u00e9")
  expect_no_warning(expect_as_stats(x))
})

test_that("a constant is NA with a warning, and has 1 on the diagonal unless gaps are pairwise", {
  x <- cbind(sample_matrix(), flat = 0.1)
  for (use in every_use) {
    expect_warning(r <- cor(x, use = use), "standard deviation is zero.*flat", class = "corrgpu_warning")
    expect_same(r, suppressWarnings(stats::cor(x, use = use)))
  }
})

test_that("too few observations give what stats::cor gives", {
  x <- sample_matrix()
  expect_as_stats(x[1, , drop = FALSE])
  expect_as_stats(x[1:2, ])
  expect_as_stats(x[0, ])
  expect_as_stats(x[, 0])
  x[, 3] <- NA
  for (use in c("everything", "na.or.complete", "pairwise")) expect_as_stats(x, use = use)
  expect_error(cor(x, use = "complete.obs"), "no complete element pairs")
})

test_that("ranks take in infinite values", {
  x <- sample_matrix()
  x[c(1, 2, 35)] <- c(-Inf, -Inf, Inf)
  expect_as_stats(x, method = "spearman")
  expect_as_stats(x[, 1], x[, 2], method = "kendall")
})

test_that("cor_test agrees with cor.test", {
  x <- sample_matrix(gaps = 0.1)
  tested <- suppressWarnings(cor_test(x))
  expect_same(tested$r, stats::cor(x, use = "pairwise"))
  expect_equal(tested$n, crossprod(!is.na(x)))
  expect_equal(tested$p["g1", "g4"], cor.test(x[, 1], x[, 4])$p.value)
  single <- cor.test(mtcars$mpg, mtcars$wt)
  expect_equal(cor_test(mtcars$mpg, mtcars$wt), list(r = unname(single$estimate), n = 32L, p = single$p.value))
})
