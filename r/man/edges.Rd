\name{edges}
\alias{edges}
\alias{top_k}
\alias{summarize}
\title{The strong pairs, without the matrix}
\description{
\code{top_k} lists each variable's strongest partners, \code{edges} every pair that passes, and \code{summarize} a few
numbers for each variable. None holds the matrix, so they serve for any number of variables.
}
\usage{
top_k(x, k, ...)

edges(x, threshold = NULL, fdr = NULL, ...)

summarize(x, what, ...)
}
\arguments{
\item{x}{As for \code{\link{cor}}.}
\item{k}{How many partners.}
\item{threshold}{The least strength. Strength is the absolute value of r, unless \code{sign} says otherwise.}
\item{fdr}{The false discovery rate, for Benjamini and Hochberg's procedure.}
\item{what}{Any of \code{"degree"}, \code{"strength"}, \code{"mean"}, \code{"mean-z"} and \code{"rms"}.}
\item{...}{\code{y}, \code{use}, \code{method}, and any of the \code{\link{keywords}}, such as \code{sign}.}
}
\value{
A data frame. Edges have the columns \code{row}, \code{col}, \code{r}, \code{n} and \code{p}, and \code{q} with
\code{fdr}. \code{row} and \code{col} are positions in the input, from 1. Where the variables have names, they are
factors with those positions as codes and the names as levels.
}
\examples{
top_k(mtcars, 1, sign = "positive")
edges(mtcars, threshold = 0.85, fdr = 0.01)
summarize(mtcars, c("degree", "strength"), threshold = 0.7)
}
