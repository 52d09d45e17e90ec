\name{commands}
\alias{grapnel}
\alias{prepare}
\alias{mim}
\alias{infer}
\alias{sample}
\alias{compare}
\alias{activity}
\alias{query}
\alias{validate}
\alias{simulate}
\alias{settings}
\title{The commands of grapnel}
\description{
Each function is the program's command of that name, and runs on threads in this process.
\code{settings("infer")} lists a command's arguments, with their defaults and help.
Calls that are meant for \code{base::sample} or \code{stats::simulate} are passed on to them.
}
\usage{
prepare(data, ..., layer = NULL, genes_in = "rows", as_matrix = FALSE)
mim(data, ..., layer = NULL, genes_in = "rows")
infer(data = NULL, ..., layer = NULL, genes_in = "rows", as_matrix = FALSE)
sample(data, ..., layer = NULL, genes_in = "rows", as_matrix = FALSE)
compare(data, by, ..., layer = NULL, genes_in = "rows")
activity(data, network, ..., layer = NULL, genes_in = "rows")
query(posterior, question, ...)
validate(network, truth, ...)
simulate(...)
settings(command)
}
\arguments{
\item{data}{A matrix, sparse matrix or data frame; a SummarizedExperiment, SingleCellExperiment or
  Seurat object; or a result of \code{prepare}.}
\item{\dots}{The command's options, such as \code{max_parents = 4}, and \code{quiet}. Where the program takes a
  file, give its contents: a vector of genes, or a data frame of edges or of metadata.}
\item{layer}{The assay or layer to take. By default it is the counts, if there are any.}
\item{genes_in}{\code{"columns"} for a matrix with samples in rows, as minet takes it.}
\item{as_matrix}{Whether to give the whole network as \code{$matrix}, or prepared data as a dense \code{$expression}.}
\item{network, truth}{A result, a data frame of edges, a named list of targets, or an igraph.}
\item{by}{The column of the sample table that holds the groups.}
\item{posterior}{A result of \code{sample}.}
\item{question}{\code{"ancestors"}, \code{"blanket"}, \code{"effects"} or \code{"network"}.}
\item{command}{The name of one of these functions.}
}
\value{
\code{validate} and \code{settings} give a data frame. The others give a list with those of \code{edges},
\code{matrix}, \code{expression}, \code{truth}, \code{metadata}, \code{rewiring}, \code{activity} and \code{markers} that the command
makes, and its \code{record}, \code{notes} and \code{warnings}. With \code{by}, \code{infer} and \code{sample} give one
for each level. Conditions have the classes \code{grapnel_warning} and \code{grapnel_error}.
}
\examples{
made <- simulate(genes = 30, samples = 100)
network <- infer(made$expression, regulators = made$regulators)
validate(network, made$truth)
}
