# Users' objects as the library's named arrays. Cells are lent, not copied.

as_table <- function(name, frame) {
  columns <- Filter(function(column) is.atomic(column) && is.null(dim(column)), as.list(frame))
  columns <- lapply(columns, function(column) if (is.numeric(column)) column else as.character(column))
  stats::setNames(columns, sprintf("%s/%s", name, names(columns)))
}

as_edges <- function(name, network) {
  if (inherits(network, "grapnel_result")) network <- network[[if (network$command == "simulate") "truth" else "edges"]]
  if (inherits(network, "igraph")) network <- igraph::as_data_frame(network)
  if (is.list(network) && !is.data.frame(network)) {
    network <- data.frame(source = rep(names(network), lengths(network)), target = unlist(network, use.names = FALSE))
  }
  network <- lapply(as.data.frame(network), function(column) if (is.logical(column)) as.numeric(column) else column)
  if (length(network) < 2) fail(name, " needs the columns source and target")
  as_table(name, network)
}

as_cells <- function(values, genes_in_rows) {
  if (length(dim(values)) != 2) fail("the data must be a matrix with genes in rows, or an object that holds one")
  if (!is.matrix(values)) {
    is_sparse <- methods::is(values, "sparseMatrix") || !methods::is(values, "Matrix")
    values <- if (is_sparse) as_sparse(values) else as.matrix(values)
  }
  axes <- if (genes_in_rows) 1:2 else 2:1
  cells <- list(values = values)
  if (!is.matrix(values)) cells <- list(values = values@x, starts = values@p, places = values@i)
  c(cells, list(shape = dim(values)[axes], by_sample = if (genes_in_rows) 1,
                gene_names = dimnames(values)[[axes[1]]], sample_names = dimnames(values)[[axes[2]]]))
}

as_sparse <- function(values) {
  loadNamespace("Matrix")
  Reduce(methods::as, c("CsparseMatrix", "generalMatrix", "dMatrix"), values)
}

# Columns of text beside columns of numbers describe the rows.
from_frame <- function(frame, genes_in_rows) {
  is_number <- vapply(frame, function(column) is.numeric(column) || all(is.na(column)), TRUE)
  if (!any(is_number)) return(as_cells(as.matrix(frame), genes_in_rows))
  c(as_cells(as.matrix(frame[is_number]), genes_in_rows),
    as_table(if (genes_in_rows) "gene_table" else "sample_table", frame[!is_number]))
}

choose_layer <- function(layer, present) {
  if (is.null(layer)) return(if ("counts" %in% present) "counts" else 1)
  if (!layer %in% present) fail("there is no layer '", layer, "'; there are: ", toString(present))
  layer
}

from_experiment <- function(data, layer) {
  layer <- choose_layer(layer, SummarizedExperiment::assayNames(data))
  values <- SummarizedExperiment::assay(data, layer)
  c(as_cells(values, TRUE), as_table("sample_table", SummarizedExperiment::colData(data)),
    as_table("gene_table", SummarizedExperiment::rowData(data)))
}

# The second argument of an assay's GetAssayData is the slot in Seurat 4, and the layer in Seurat 5.
from_seurat <- function(data, layer) {
  assay <- data[[SeuratObject::DefaultAssay(data)]]
  values <- SeuratObject::GetAssayData(assay, if (is.null(layer)) "counts" else layer)
  if (is.null(layer) && nrow(values) == 0) values <- SeuratObject::GetAssayData(assay, "data")
  c(as_cells(values, TRUE), as_table("sample_table", data[[]][colnames(values), , drop = FALSE]))
}

as_data <- function(data, layer, genes_in) {
  genes_in_rows <- match.arg(genes_in, c("rows", "columns")) == "rows"
  if (inherits(data, "Seurat") || methods::is(data, "SummarizedExperiment")) {
    if (!genes_in_rows) fail("genes_in has no effect: this object has its genes in rows")
    return(if (inherits(data, "Seurat")) from_seurat(data, layer) else from_experiment(data, layer))
  }
  if (!is.null(layer)) fail("layer has no effect: this data has no layers")
  if (inherits(data, "grapnel_result")) {
    if (data$command != "prepare") fail("the data is a result of ", data$command, ", not of prepare")
    return(data$arrays)
  }
  if (is.data.frame(data)) from_frame(data, genes_in_rows) else as_cells(data, genes_in_rows)
}

stored_mim <- function(mim) {
  if (is.matrix(mim)) return(list(mim = mim, gene_names = colnames(mim)))
  arrays <- if (inherits(mim, "grapnel_result")) mim$arrays
  if (is.null(arrays[["mim"]])) fail("mim must be a result of mim, or a square matrix with names")
  list(mim = arrays[[if ("mim_for_inference" %in% names(arrays)) "mim_for_inference" else "mim"]],
       mim_signs = arrays[["sign"]], gene_names = arrays[["gene_names"]])
}

# What the program would read from the file that this option names.
side_input <- function(name, value) {
  if (name == "mim") return(stored_mim(value))
  if (name %in% c("genes", "regulators")) {
    return(stats::setNames(list(as.character(if (is.data.frame(value)) value[[1]] else value)), name))
  }
  if (name == "interventions") return(as_table(name, as.data.frame(value)))
  if (name != "metadata") return(as_edges(name, value))
  value <- as.data.frame(value)
  c(if (.row_names_info(value) > 0) list("metadata/" = rownames(value)), as_table(name, value))
}
