test_that("top_k lists each variable's strongest partners", {
  x <- sample_matrix()
  r <- stats::cor(x)
  diag(r) <- 0
  listed <- top_k(x, 2)
  expect_named(listed, c("row", "col", "r", "n", "p"))
  expect_identical(as.character(listed$row), rep(colnames(x), each = 2))
  expect_identical(as.integer(listed$col), as.vector(apply(-abs(r), 1, order)[1:2, ]))
  expect_same(listed$r, r[cbind(listed$row, listed$col)])
  expect_identical(top_k(unname(x), 2)$col, as.integer(listed$col))
  expect_identical(levels(top_k(x, 1, y = x[, 7:8])$col), c("g7", "g8"))
})

test_that("edges pass the threshold and the false discovery rate", {
  x <- sample_matrix()
  tested <- cor_test(x, upper = TRUE)
  q <- p.adjust(tested$p, "BH")
  expect_equal(edges(x, fdr = 0.05)$q, q[q <= 0.05])
  expect_equal(edges(x, 0.4, fields = c("r2", "col"))$r2, tested$r[abs(tested$r) >= 0.4]^2)
  expect_identical(nrow(edges(x, 1)), 0L)
  expect_error(edges(x), "which pairs")
})

test_that("the ends of edges index the input after a filter", {
  x <- sample_matrix()
  for (input in list(x, unname(x))) {
    listed <- edges(input, 0, variables = c(3, 6, 8))
    expect_identical(as.integer(listed$row), c(3L, 3L, 6L))
    expect_same(listed$r, stats::cor(x)[cbind(listed$row, listed$col)])
  }
})

test_that("summaries have a row for each variable", {
  x <- sample_matrix()
  r <- stats::cor(x)
  diag(r) <- NA
  expected <- data.frame(mean = rowMeans(r, na.rm = TRUE), degree = rowSums(abs(r) >= 0.3, na.rm = TRUE))
  expect_equal(summarize(x, c("mean", "degree"), threshold = 0.3), expected)
})
