test_that("the package has the library's version and options", {
  expect_identical(.Call(c_describe)$version, as.character(packageVersion("corrgpu")))
  expect_true(all(c("device", "threads", "top_variance") %in% keywords()$name))
})

test_that("keywords reach the library", {
  x <- sample_matrix()
  r <- stats::cor(x)
  expect_same(cor(x, precision = "f32", host_memory = 1e8, threads = 1), r, 5e-5)
  expect_identical(last_report()$precision, "f32")
  expect_identical(last_report()$plan$threads, 1L)
  expect_same(cor(x, upper = TRUE, fisher_z = TRUE, validate = TRUE), atanh(r[lower.tri(r)]), 1e-10)
  expect_same(cor(x, method = "cov", fisher_z = FALSE, device = NULL), stats::cov(x), 1e-11)
  expect_same(cor(x, min_overlap = 31), r * NA)
  expect_identical(cor(x, dry_run = TRUE)$rows, 8L)
})

test_that("a result can go to a file instead", {
  x <- sample_matrix()
  path <- tempfile(fileext = ".csv")
  expect_null(expect_invisible(cor(x, out = path)))
  expect_same(as.matrix(read.csv(path, row.names = 1)), stats::cor(x))
})

test_that("errors are conditions that spell keywords as R does", {
  x <- sample_matrix(gaps = 0.1)
  expect_error(cor(x, devise = "cpu"), "did you mean device", class = "corrgpu_usage_error")
  expect_error(cor(x, device = "tpu"), "device: expected", class = "corrgpu_error")
  expect_error(cor(x, threads = 1:2), "one value")
  expect_error(cor(x, use = "p", missing = "complete"), "give one")
  expect_error(top_k(x, 1, x), "no name")
  expect_error(cor(x, missing = "error"), "missing = \"pairwise\"", class = "corrgpu_input_error")
  expect_error(cor(x, host_memory = 1), class = "corrgpu_memory_error")
  expect_warning(top_k(x, 1), "missing cells", class = "corrgpu_warning")
})

test_that("variables are picked by name, position or mask", {
  x <- sample_matrix()
  expected <- stats::cor(x[, 2:4])
  for (picked in list(2:4, c("g2", "g3", "g4"), "g2,g3,g4", -c(1, 5:8), 1:8 %in% 2:4)) {
    expect_same(cor(x, variables = picked), expected)
  }
  expect_same(cor(unname(x), variables = 2:4), `dimnames<-`(expected, list(2:4, 2:4)))
  expect_same(cor(unname(x), observations = -(1:5)), stats::cor(unname(x)[-(1:5), ]))
  expect_same(cor(x, query = c(2, 5)), stats::cor(x)[c(2, 5), ])
  expect_error(cor(x, variables = 0:2), "positions from 1 to 8")
  colnames(x)[2] <- "g1"
  expect_error(cor(x, variables = 2:4), "one of several called 'g1'")
})

test_that("vectors and data frames stand in for weights and regressors", {
  x <- sample_matrix()
  weights <- seq(0.5, 2, length.out = 30)
  expect_same(cor(x, weights = weights), stats::cov.wt(x, weights, cor = TRUE)$cor)
  covariates <- data.frame(age = sqrt(1:30), batch = c("a", "b", "c"), row.names = rownames(x))
  residuals_of <- function(formula) stats::cor(residuals(lm(formula, covariates)))
  expect_same(cor(x, regress = covariates[30:1, ]), residuals_of(x ~ age + batch), 1e-10)
  expect_same(cor(x, regress = covariates, regress_columns = "batch"), residuals_of(x ~ batch), 1e-10)
  expect_same(cor(x, regress = covariates$batch), residuals_of(x ~ batch), 1e-10)
  expect_same(cor(x, regress = covariates$age), residuals_of(x ~ age), 1e-10)
})
