# The limma side of the markers' benchmark. Prints the median seconds, and then the first group's moderated t.
#   Rscript limma.R VALUES.bin N_GENES WEIGHT...     with one weight a group, and samples dealt to the groups in turn
suppressPackageStartupMessages(library(limma))
arguments <- commandArgs(trailingOnly = TRUE)
values <- matrix(readBin(arguments[1], "double", file.size(arguments[1]) / 8), as.integer(arguments[2]))
weight <- as.numeric(arguments[-(1:2)])
k <- length(weight)
group <- rep_len(seq_len(k), ncol(values))
design <- model.matrix(~ 0 + factor(group))

fit <- function(weights = NULL) {
  eBayes(contrasts.fit(lmFit(values, design, weights = weights), (diag(k) * k - 1) / (k - 1)), trend = TRUE)
}
t <- fit(weight[group])$t[, 1]
cat(sprintf("%.15g", c(median(replicate(7, system.time(fit())[["elapsed"]])), t)))
