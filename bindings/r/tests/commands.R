# That the edges are the program's is tested in the repository's tests/bindings.
library(grapnel)
failure <- function(call) tryCatch(call, grapnel_error = conditionMessage)
edges_of <- function(...) infer(..., method = "clr", quiet = TRUE)$edges

made <- simulate(genes = 250, samples = 60, model = "counts", batches = 2, depth = 300)
counts <- made$expression[rowSums(made$expression > 0) > 5, ]
plain <- edges_of(counts)
adjusted <- edges_of(counts, metadata = made$metadata, covariates = "batch")
stopifnot(nrow(plain) > 100, !identical(adjusted, plain),
          identical(edges_of(t(counts), genes_in = "columns"), plain),
          identical(edges_of(as.data.frame(counts)), plain),
          identical(edges_of(prepare(counts, quiet = TRUE)), plain),
          identical(edges_of(`storage.mode<-`(counts, "integer")), plain))
if (requireNamespace("Matrix")) {
  stopifnot(identical(edges_of(Matrix::Matrix(counts, sparse = TRUE)), plain),
            identical(edges_of(Matrix::Matrix(counts, sparse = FALSE)), plain))
}
if (requireNamespace("SummarizedExperiment")) {
  experiment <- SummarizedExperiment::SummarizedExperiment(list(logged = log1p(counts), counts = counts),
                                                           colData = made$metadata)
  stopifnot(identical(edges_of(experiment, covariates = "batch"), adjusted),
            grepl("logged, counts", failure(infer(experiment, layer = "raw"))))
}
if (requireNamespace("SeuratObject")) {
  seurat <- SeuratObject::CreateSeuratObject(Matrix::Matrix(counts, sparse = TRUE), meta.data = made$metadata)
  stopifnot(identical(edges_of(seurat, covariates = "batch"), adjusted))
}

made <- simulate(genes = 30, samples = 120, conditions = 2)
data <- made$expression
network <- infer(data, method = "clr", as_matrix = TRUE, quiet = TRUE)
groups <- infer(data, method = "clr", metadata = made$metadata, by = "condition", quiet = TRUE)
stopifnot(all.equal(network$edges, edges_of(data)), isSymmetric(network$matrix),
          identical(edges_of(mim = mim(data, quiet = TRUE)), edges_of(data)),
          identical(groups$treated$edges, edges_of(data[, made$metadata$condition == "treated"])),
          "q_value" %in% names(compare(data, "condition", metadata = made$metadata, quiet = TRUE)$edges),
          validate(network, made$truth)$aupr > 3 * validate(network, made$truth)$baseline,
          identical(colnames(activity(data, made, min_targets = 2, quiet = TRUE)$activity), colnames(data)),
          nrow(query(sample(data[1:6, ], sampler = "exact", quiet = TRUE), "effects")$edges) > 0)
if (requireNamespace("igraph")) stopifnot(igraph::gsize(as_igraph(network, 7)) == 7)

stopifnot(grepl("did you mean top", failure(infer(data, topp = 3))),
          grepl("top_variable must be", failure(infer(data, top_variable = 0))),
          grepl("infinite", failure(infer(replace(data, 5, Inf)))),
          grepl("constant", tryCatch(edges_of(rbind(data, flat = 1)), grapnel_warning = conditionMessage)),
          setequal(sample(5), 1:5), length(sample(data, 3)) == 3, length(sample(x = 1:9, size = 2)) == 2,
          nrow(simulate(stats::lm(dist ~ speed, datasets::cars))) == 50)
