# Functions are the program's commands, and their arguments its options.

each_level <- function(command, inputs, as_matrix, arguments) {
  inputs$as_matrix <- if (as_matrix) 1
  found <- run_command(command, inputs, arguments)
  if (is.null(arguments[["by"]])) return(found)
  sapply(found$arrays$levels, function(level) run_command(command, c(inputs, level = level), arguments),
         simplify = FALSE)
}

prepare <- function(data, ..., layer = NULL, genes_in = "rows", as_matrix = FALSE) {
  found <- run_command("prepare", as_data(data, layer, genes_in), list(...))
  if (as_matrix) {
    values <- run("prepare", c(found$arrays, as_matrix = 1), list(transform = "none"))$arrays$expression
    found$expression <- matrix_of(values, found$genes, found$samples)
  }
  found
}

mim <- function(data, ..., layer = NULL, genes_in = "rows") {
  run_command("mim", as_data(data, layer, genes_in), list(...))
}

infer <- function(data = NULL, ..., layer = NULL, genes_in = "rows", as_matrix = FALSE) {
  if (is.null(data) == is.null(list(...)[["mim"]])) fail("give either data or mim")
  each_level("infer", if (is.null(data)) list() else as_data(data, layer, genes_in), as_matrix, list(...))
}

# Attaching the package must not break calls of base's sample, or below of stats' simulate.
sample <- function(data, ..., layer = NULL, genes_in = "rows", as_matrix = FALSE) {
  if (missing(data)) return(base::sample(...))
  is_data <- length(dim(data)) == 2 || inherits(data, "grapnel_result")
  is_for_base <- ...length() > sum(!names(list(...)) %in% c("", "size", "replace", "prob"))
  if (!is_data || is_for_base) return(base::sample(data, ...))
  each_level("sample", as_data(data, layer, genes_in), as_matrix, list(...))
}

simulate <- function(...) {
  if (...length() > sum(!names(list(...)) %in% c("", "object"))) return(stats::simulate(...))
  run_command("simulate", list(), list(...))
}

compare <- function(data, by, ..., layer = NULL, genes_in = "rows") {
  run_command("compare", as_data(data, layer, genes_in), list(by = by, ...))
}

activity <- function(data, network, ..., layer = NULL, genes_in = "rows") {
  run_command("activity", as_data(data, layer, genes_in), list(network = network, ...))
}

query <- function(posterior, question, ...) {
  if (!inherits(posterior, "grapnel_result") || posterior$command != "sample") fail("a query needs a result of sample")
  run_command("query", c(posterior$arrays, list(question = as.character(question))), list(...))
}

validate <- function(network, truth, ...) {
  arrays <- run_command("validate", as_edges("network", network), list(truth = truth, ...))$arrays
  table_of(arrays, if (is.null(arrays[["confusion/tp"]])) "measures" else "confusion")
}
