x <- sample_matrix(30, 60)

pick_with_wgcna <- function(...) {
  capture.output(picked <- suppressWarnings(WGCNA::pickSoftThreshold(x, powerVector = c(1, 2, 4, 8), ...)))
  picked
}

test_that("cor serves as WGCNA's corFnc", {
  gappy <- sample_matrix(30, 60, gaps = 0.02)
  expect_same(WGCNA::adjacency(gappy, corFnc = cor), WGCNA::adjacency(gappy, corFnc = WGCNA::cor))
  expect_equal(pick_with_wgcna(corFnc = cor), pick_with_wgcna(corFnc = WGCNA::cor))
})

test_that("cor takes the arguments that WGCNA passes to its own", {
  expect_same(cor(x, weights.x = NULL, cosine = FALSE, quick = 0, nThreads = 0, verbose = 0), stats::cor(x))
  expect_same(cor(x, cosine = TRUE, nThreads = 1), WGCNA::cor(x, cosine = TRUE))
  expect_same(cor(x, method = "bicor", maxPOutliers = 1), WGCNA::bicor(x))
  expect_error(cor(x, weights.x = abs(x)), "one for each observation")
})

test_that("tom is WGCNA's topological overlap", {
  expected <- WGCNA::TOMsimilarity(WGCNA::adjacency(x, power = 4, corFnc = WGCNA::cor), verbose = 0)
  dimnames(expected) <- list(colnames(x), colnames(x))
  expect_same(tom(x, 4), expected, 1e-10)
  expect_equal(tom(x, 4, distance = TRUE, upper = TRUE), as.dist(1 - expected), ignore_attr = "call")
  expect_named(tom(x, top_k = 1), c("row", "col", "weight"))
})

test_that("soft_threshold is WGCNA's pickSoftThreshold", {
  expected <- pick_with_wgcna(corFnc = WGCNA::cor)
  fits <- soft_threshold(x, powers = c(1, 2, 4, 8))
  expect_named(fits, c("power", "r2", "slope", "mean_k", "median_k", "max_k"))
  expect_equal(fits, expected$fitIndices[-4], ignore_attr = TRUE, tolerance = 1e-6)
  expect_equal(attr(fits, "estimate"), as.double(expected$powerEstimate))
})
