\name{keywords}
\alias{keywords}
\alias{last_report}
\alias{release}
\title{Keywords, reports and the engine}
\description{
\code{keywords} lists what every function takes in \code{...}: the flags of the \code{corr} command, with underscores.
\code{last_report} says what the last call read, where it ran and what it cost. \code{release} frees the threads and the
host and GPU memory that are kept between calls.
}
\usage{
keywords()

last_report()

release()
}
\details{
\code{TRUE} stands for a flag without a value, and \code{NULL} for the default. Vectors, matrices and data frames stand
in for files. A list of variables or observations is names, positions from 1, negative positions or a logical mask.

\code{dry_run = TRUE} returns the report of the plan, and computes nothing. A call that lasts over a second shows its
progress on a console; \code{quiet = TRUE} or \code{options(corrgpu.progress = FALSE)} hides it.
}
\value{
\code{keywords} returns a data frame. \code{last_report} returns a list, or \code{NULL} before the first call.
}
\examples{
head(keywords())
r <- cor(mtcars, device = "cpu", threads = 2)
last_report()$description
release()
}
