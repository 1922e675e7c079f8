\name{tom}
\alias{tom}
\alias{soft_threshold}
\title{Weighted co-expression networks}
\description{
\code{soft_threshold} helps to choose a power, as WGCNA's \code{pickSoftThreshold} does. \code{tom} gives the
topological overlap at that power, as \code{TOMsimilarity(adjacency(x, power = power))} does.
}
\usage{
tom(x, power = 6, ...)

soft_threshold(x, ...)
}
\arguments{
\item{x}{As for \code{\link{cor}}.}
\item{power}{What the correlations are raised to.}
\item{...}{Any of the \code{\link{keywords}}, such as \code{adjacency = "signed"}, \code{tom = "signed"} or
  \code{powers}.}
}
\value{
\code{tom} returns a matrix, or edges with a \code{weight} if a keyword such as \code{top_k} selects them.

\code{soft_threshold} returns a data frame with the columns \code{power}, \code{r2}, \code{slope}, \code{mean_k},
\code{median_k} and \code{max_k}. Its attribute \code{"estimate"} is the first power whose \code{r2} passes 0.85, or
\code{NA}.
}
\examples{
soft_threshold(mtcars, powers = c(2, 4, 6))
hclust(tom(mtcars, power = 4, distance = TRUE, upper = TRUE), "average")
}
