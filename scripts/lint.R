# Lints all R code. lintr finds a function's callees only in an installed package, so R CMD check does that part.
linters <- lintr::linters_with_defaults(lintr::line_length_linter(120), object_usage_linter = NULL)
files <- list.files(c("r", "bench", "scripts"), "[.]R$", full.names = TRUE, recursive = TRUE)
lints <- lapply(files, lintr::lint, linters = linters, parse_settings = FALSE)
for (found in lints) print(found)
quit(status = any(lengths(lints) > 0))
