# What every command returns. Its arrays are as the library lays them out: transposed, and counting genes from 0.

named_genes <- function(arrays, values) {
  if (is.null(attr(values, "of_genes"))) values else arrays[["gene_names"]][values + 1]
}

# The vectors GROUP/NAME as a data frame, or NULL.
table_of <- function(arrays, group) {
  columns <- Filter(function(values) length(dim(values)) < 2, arrays[startsWith(names(arrays), paste0(group, "/"))])
  if (length(columns) == 0) return(NULL)
  names(columns) <- substring(names(columns), nchar(group) + 2)
  list2DF(lapply(columns, named_genes, arrays = arrays))
}

regulators_of <- function(arrays) {
  if (!is.null(arrays[["regulators"]])) return(named_genes(arrays, arrays[["regulators"]]))
  arrays[["gene_names"]][if (is.null(arrays[["is_regulator"]])) TRUE else arrays[["is_regulator"]] != 0]
}

matrix_of <- function(values, rows, columns) {
  if (!is.null(values)) structure(t(values), dimnames = list(rows, columns))
}

best_edges <- function(arrays, name, directed) {
  is_beside <- vapply(arrays, function(values) identical(dim(values), dim(arrays[[name]])), TRUE) &
    !grepl("/|^network$|^mim", names(arrays))
  inputs <- c(list(network = arrays[[name]], directed = if (directed) 1),
              arrays[intersect(c("gene_names", "is_regulator"), names(arrays))],
              stats::setNames(arrays[is_beside], sprintf("beside/%s", names(arrays)[is_beside])))
  table_of(run("edges", inputs)$arrays, "edges")
}

as_result <- function(command, found) {
  arrays <- found$arrays
  genes <- arrays[["gene_names"]]
  samples <- arrays[["sample_names"]]
  regulators <- regulators_of(arrays)
  scores <- intersect(c("network", "mim"), names(arrays))[1]
  directed <- isTRUE(found$record[["directed"]] == 1)
  edges <- if (is.na(scores)) table_of(arrays, "edges") else best_edges(arrays, scores, directed)
  metadata <- table_of(arrays, "sample_table")
  if (!is.null(metadata)) rownames(metadata) <- make.unique(samples)
  parts <- list(command = command, edges = if (command != "simulate") edges, truth = if (command == "simulate") edges,
                matrix = if (!is.na(scores)) matrix_of(arrays[[scores]], regulators, genes),
                expression = matrix_of(arrays[["expression"]], genes, samples),
                activity = matrix_of(arrays[["activity"]], regulators, samples), markers = table_of(arrays, "markers"),
                rewiring = table_of(arrays, "rewiring"), metadata = metadata, genes = genes, samples = samples,
                regulators = regulators)
  structure(c(Filter(Negate(is.null), parts), found), class = "grapnel_result")
}

print.grapnel_result <- function(x, ...) {
  sizes <- c(genes = length(x[["genes"]]), samples = length(x[["samples"]]), edges = NROW(x[["edges"]]))
  chosen <- unlist(x$record[intersect(c("method", "estimator", "transform"), names(x$record))])
  cat("grapnel ", x$command, ": ", toString(c(paste(sizes, names(sizes))[sizes > 0], paste(names(chosen), chosen))),
      "\n", sep = "")
  if (sizes[["edges"]] > 0) print(utils::head(x$edges))
  cat("parts: ", toString(paste0("$", names(x)[-1])), "\n", sprintf("warning: %s\n", x$warnings), sep = "")
  invisible(x)
}

as_igraph <- function(result, top = Inf) {
  edges <- utils::head(result[[if (result$command == "simulate") "truth" else "edges"]], top)
  both_ways <- if (is.null(edges[["directed"]])) logical(nrow(edges)) else edges$directed == 0
  back <- edges[both_ways & !all(both_ways), ]
  back[1:2] <- back[2:1]
  igraph::graph_from_data_frame(rbind(edges, back), directed = !all(both_ways))
}

write_edges <- function(result, path) {
  ending <- sub("\\.gz$", "", tolower(path))
  if (grepl("\\.(h5|hdf5)$", ending)) fail("write_edges writes an edge list, such as a .tsv or .csv")
  edges <- as_table("table", result[[if (result$command == "simulate") "truth" else "edges"]])
  text <- run("text", c(edges, commas = if (endsWith(ending, ".csv")) 1))$arrays$text
  out <- if (ending == tolower(path)) file(path, "wb") else gzfile(path, "wb", compression = 1)
  on.exit(close(out))
  writeBin(text, out)
  invisible(path)
}

read_stored <- function(path, name) {
  values <- rhdf5::h5read(path, name, bit64conversion = "double")
  if (is.raw(values)) values <- structure(as.integer(values) - 256L * (values > 127), dim = dim(values))
  if (is.character(values)) Encoding(values) <- "UTF-8"
  if (length(dim(values)) == 1) as.vector(values) else values
}

read_result <- function(path) {
  record <- lapply(rhdf5::h5readAttributes(path, "/", bit64conversion = "double"), as.vector)
  if (!isTRUE(record$format_version == 1) || identical(record$command, "prepare")) {
    fail(path, " is not a network, a matrix or an activity that this grapnel can read")
  }
  items <- rhdf5::h5ls(path)
  items <- items[items$otype == "H5I_DATASET" & items$dim != "0", ]
  arrays <- sapply(sub("^/+", "", file.path(items$group, items$name)), read_stored, path = path, simplify = FALSE)
  names(arrays) <- sub("^(gene|sample)s$", "\\1_names", names(arrays))
  if (!is.null(arrays[["regulators"]]) && is.null(arrays[["activity"]])) {
    arrays$is_regulator <- arrays$gene_names %in% arrays[["regulators"]]
  }
  as_result(record$command, list(arrays = arrays, record = record, notes = as.character(arrays[["notes"]]),
                                 warnings = as.character(arrays[["warnings"]])))
}
