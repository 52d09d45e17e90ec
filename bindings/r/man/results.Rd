\name{results}
\alias{as_igraph}
\alias{write_edges}
\alias{read_result}
\title{Handing results on}
\description{
\code{as_igraph} makes a graph of the best edges; in a directed graph, an edge without direction runs both ways.
\code{write_edges} writes the edge list that the program's \code{report}, \code{plot} and \code{export} take.
\code{read_result} reads one of the program's \file{.h5} results, and needs the package rhdf5.
}
\usage{
as_igraph(result, top = Inf)
write_edges(result, path)
read_result(path)
}
\arguments{
\item{result}{What \code{\link{infer}} or another command returned.}
\item{top}{How many edges to take.}
\item{path}{A file. An edge list ends in \file{.tsv} or \file{.csv}, and perhaps \file{.gz}.}
}
\value{An igraph; the path; a result.}
\examples{
write_edges(infer(simulate(genes = 30)$expression), tempfile(fileext = ".tsv"))
}
