# The library's table of options is the package's list of keywords, so a new option needs no code here.

cache <- new.env()

option_table <- function() {
  if (is.null(cache$options)) {
    described <- .Call(c_describe)
    cache$options <- rbind(
      data.frame(described$request, is_resource = FALSE),
      data.frame(described$resources, is_resource = TRUE)
    )
  }
  cache$options
}

keywords <- function() {
  table <- option_table()
  table <- table[table$help != "" & !table$name %in% c("input", "with"), c("name", "step", "value", "help")]
  `rownames<-`(table, NULL)
}

find_option <- function(name) {
  table <- option_table()
  row <- match(name, table$name)
  if (!is.na(row) && name != "input") return(lapply(table, `[[`, row))
  distances <- utils::adist(name, table$name, ignore.case = TRUE)
  advice <- if (min(distances) <= 2) paste0("did you mean ", table$name[which.min(distances)], "?")
  abort("usage", "there is no keyword ", name, "; ", advice %||% "corrgpu::keywords() lists them")
}

# Those that are set. NULL stands for the default, as it does in the arguments that WGCNA passes on.
given_keywords <- function(keywords) {
  keywords <- keywords[!vapply(keywords, is.null, NA)]
  names <- names(keywords) %||% character(length(keywords))
  if (any(names == "")) abort("usage", "a further argument has no name; write it as in y = or method =")
  if (anyDuplicated(names)) abort("usage", names[duplicated(names)][1], " is given twice")
  keywords
}

# The value as a user of the command would type it, or NULL to leave the option out.
as_option <- function(option, value) {
  if (option$takes == "data") return(read_companion(value, option$name))
  if (!is.atomic(value) || anyNA(value)) abort("usage", option$name, " must be text, a number, TRUE or FALSE")
  if (option$takes == "list" && !(is.character(value) && length(value) == 1)) return(list(items = as_text(value)))
  as_single_value(option, value)
}

as_single_value <- function(option, value) {
  if (length(value) != 1) abort("usage", option$name, " takes one value, not ", length(value))
  if (is.logical(value)) return(as_switch(option, value))
  if (option$takes == "path") as_path(as_text(value)) else as_text(value)
}

as_switch <- function(option, value) {
  if (option$implied == "") return(if (value) "yes" else "no")
  if (value) option$implied
}

as_text <- function(value) {
  if (!is.double(value)) return(as_utf8(value))
  short <- sprintf("%.15g", value)
  ifelse(as.double(short) == value, short, sprintf("%.17g", value))
}

# R picks by position from 1, leaves out by negative positions, and takes a mask. The library takes names, or
# positions from 0 where there are none. `count` is NULL for a file.
as_name_list <- function(value, keyword, names, count) {
  if (!is.numeric(value) && !is.logical(value)) return(value)
  if (is.logical(value)) {
    if (length(value) != (count %||% length(value))) {
      abort("usage", keyword, " has ", length(value), " truth values, but there are ", count, " to choose from")
    }
    value <- which(value)
  }
  check_positions(value, keyword, count %||% .Machine$integer.max)
  items <- if (length(names) > 0) names_at(abs(value), keyword, names) else as.integer(abs(value)) - 1L
  if (value[1] < 0) items[1] <- paste0("^", items[1])
  factor(items)
}

names_at <- function(positions, keyword, names) {
  shared <- intersect(names[positions], names[-positions])
  if (length(shared) > 0) abort("usage", keyword, " picks one of several called '", shared[1], "'; use make.unique()")
  names[positions]
}

check_positions <- function(positions, keyword, count) {
  are_whole <- isTRUE(all(positions == round(positions) & abs(positions) <= count))
  if (length(positions) > 0 && are_whole && (all(positions > 0) || all(positions < 0))) return()
  abort("usage", keyword, " must pick something: by names, or by positions from 1 to ", count, " or their negatives")
}

# The library's --missing for each of stats::cor's `use`.
uses <- c(
  all.obs = "error", complete.obs = "complete", pairwise.complete.obs = "pairwise", everything = "propagate",
  na.or.complete = "complete"
)

match_use <- function(use) {
  found <- if (is.character(use) && length(use) == 1) pmatch(use, names(uses)) else NA
  if (is.na(found)) abort("usage", "invalid 'use' argument; it is one of ", toString(names(uses)))
  names(uses)[found]
}

stats_methods <- c("pearson", "kendall", "spearman")

match_method <- function(method) {
  # This is how a function with stats::cor's own default passes it on.
  if (is.null(method) || identical(method, stats_methods)) return("pearson")
  choices <- strsplit(find_option("method")$value, "|", fixed = TRUE)[[1]]
  found <- if (is.character(method) && length(method) == 1) pmatch(method, choices) else NA
  if (is.na(found)) abort("usage", "'method' should be one of ", toString(choices))
  choices[found]
}
