test_that("integers, truth values and data frames keep their NA", {
  counts <- round(sample_matrix(gaps = 0.05) * 10)
  storage.mode(counts) <- "integer"
  expect_as_stats(counts, use = "pairwise")
  expect_as_stats(counts > 0, use = "pairwise")
  expect_as_stats(na.omit(counts))
  expect_as_stats(1:30, counts)
  expect_as_stats(airquality, use = "complete")
})

test_that("a double matrix is not copied", {
  x <- sample_matrix(20000, 50)
  cells_in_use <- gc(reset = TRUE)["Vcells", "used"]
  cor(x)
  top_k(x, 1)
  expect_lt(gc()["Vcells", "max used"] - cells_in_use, length(x) / 2)
})

test_that("Matrix's forms give what their dense values do", {
  x <- sample_matrix(40, 6, gaps = 0.01)
  x[abs(x) < 1] <- 0
  sparse <- Matrix::Matrix(x, sparse = TRUE)
  forms <- list(
    sparse, methods::as(sparse, "TsparseMatrix"), methods::as(sparse, "RsparseMatrix"), sparse != 0,
    Matrix::forceSymmetric(sparse[1:6, ]), Matrix::Matrix(x, sparse = FALSE)
  )
  for (form in forms) expect_same(cor(form), stats::cor(as.matrix(form)))
  expect_same(cor(Matrix::t(sparse), by = "rows", use = "p"), stats::cor(x, use = "p"))
})

test_that("by = \"rows\" turns each input", {
  x <- sample_matrix()
  expect_same(cor(t(x), by = "rows"), stats::cor(x))
  expect_same(cor(x, t(x[, 1:2]), with_by = "rows"), stats::cor(x, x[, 1:2]))
  expect_error(cor(x, by = "genes"), class = "corrgpu_usage_error")
})

test_that("a file is read as the command reads it, and matched by name", {
  x <- sample_matrix()
  path <- tempfile(fileext = ".csv")
  write.csv(t(x), path)
  expect_same(cor(path), stats::cor(x))
  expect_same(cor(path, by = "columns"), stats::cor(t(x)))
  expect_same(cor(path, x[30:1, 1:2]), stats::cor(x, x[, 1:2]))
  expect_error(cor(tempfile(fileext = ".csv")), class = "corrgpu_input_error")
})

test_that("lists, 3-D arrays and windows give a matrix for each", {
  x <- sample_matrix()
  halves <- list(x[1:15, ], x[16:30, ])
  each <- simplify2array(lapply(halves, stats::cor))
  expect_same(cor(halves), each)
  expect_same(cor(simplify2array(halves)), each)
  expect_same(cor(x, window = 15, step = 15), each)
  expect_same(cor(x, x[, 1:3], window = 15, step = 15), each[, 1:3, ])
  expect_same(cor(halves, mean = "r"), apply(each, 1:2, mean))
})
