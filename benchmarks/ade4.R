# The ade4 side of the benchmarks. Prints the median seconds, and then the answer.
#   Rscript ade4.R process|fit|randtest|loocv TRAIN.csv LABELS.csv
library(ade4)
arguments <- commandArgs(trailingOnly = TRUE)
raw <- read.csv(arguments[2], check.names = FALSE)
labels <- read.csv(arguments[3])
values <- t(as.matrix(raw[, grepl("^[0-9]+$", names(raw))]))
groups <- factor(labels$cancer[match(rownames(values), labels$patient)])
table <- as.data.frame(values + abs(round(min(values) - 1)))

seconds <- function(work, rounds) median(replicate(rounds, system.time(work())[["elapsed"]]))
fit <- function() {
  coa <<- dudi.coa(table, scannf = FALSE, nf = 2)
  between <<- bca(coa, groups, scannf = FALSE, nf = 1)
}
invisible(fit())
cat(sprintf("%.15g", switch(arguments[1],
  process = c(0, between$eig),
  fit = c(seconds(fit, 3), between$eig),
  randtest = c(seconds(function() test <<- randtest(between, 999), 3), test$obs, test$pvalue),
  loocv = c(seconds(function() held <<- loocv(between), 1), held$XValCoord[, 1])
)))
