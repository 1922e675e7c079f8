# Times one call for suites/r_package.py, by the rule of harness/timing.py. It prints each run's ms, and writes the
# sampled block of the result.
#   Rscript r_timer.R JOB.json

job <- jsonlite::read_json(commandArgs(trailingOnly = TRUE), simplifyVector = TRUE)
x <- matrix(readBin(job$input, "double", prod(job$shape)), ncol = job$shape[1])
correlate <- getExportedValue(job$package, "cor")

time_once <- function() {
  result <<- NULL
  1000 * system.time(result <<- do.call(correlate, c(list(x), job$arguments)))[["elapsed"]]
}

result <- NULL
times <- time_once()
if (times <= job$first_stands_ms) {
  times <- numeric()
  while (sum(times) < job$budget_ms * (if (length(times) < 3) 4 else 1)) times <- c(times, time_once())
}
writeBin(as.vector(result[job$rows + 1, job$rows + 1]), job$output)
cat(times)
