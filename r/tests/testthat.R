library(testthat)

test_check("corrgpu")
