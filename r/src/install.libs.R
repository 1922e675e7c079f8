destination <- file.path(R_PACKAGE_DIR, "libs")
dir.create(destination, showWarnings = FALSE)
stopifnot(file.copy(Sys.glob(c("corrgpu.so", "library/libcorr.so.*", "symbols.rds")), destination, overwrite = TRUE))
