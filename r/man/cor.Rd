\name{cor}
\alias{cor}
\alias{cor_test}
\title{Correlation matrices, with or without p-values}
\description{
\code{cor} stands in for \code{stats::cor}, on every core or on a GPU. \code{cor_test} also gives each pair's number of
observations and two-sided p-value.
}
\usage{
cor(x, y = NULL, use = "everything", method = "pearson", ...)

cor_test(x, y = NULL, ...)
}
\arguments{
\item{x}{A numeric, integer or logical matrix, a data frame or a sparse \code{Matrix}, with variables in columns. Or the
  path of a file, whose variables are its rows unless \code{by = "columns"}. A list of these, or a 3-D array, gives a
  matrix for each.}
\item{y}{A second input, whose variables become the result's columns. Two R objects are paired by position, and a file
  by name if both sides have names.}
\item{use}{What a missing value does, as in \code{\link[stats]{cor}}. The other functions take it too, but default to
  \code{"pairwise.complete.obs"}.}
\item{method}{\code{"pearson"}, \code{"kendall"}, \code{"spearman"}, \code{"bicor"}, \code{"cosine"} or
  \code{"covariance"}, or the start of one.}
\item{...}{Any of the \code{\link{keywords}}, such as \code{device}, \code{precision} or \code{regress}.}
}
\details{
Pearson takes an infinite value for a missing one, where \code{stats::cor} gives \code{NaN}.

An error has the class \code{corrgpu_error}, and a warning \code{corrgpu_warning}.
}
\value{
\code{cor} returns a matrix, a number for two vectors, or a 3-D array for many members or windows. With
\code{upper = TRUE} it returns each pair once, which is a \code{dist} if \code{distance = TRUE}.
\code{cor_test} returns a list of three such: \code{r}, \code{n} and \code{p}.
}
\examples{
cor(mtcars[1:4])
cor(airquality, use = "pairwise", method = "spearman")
cor_test(mtcars$mpg, mtcars$wt)
}
