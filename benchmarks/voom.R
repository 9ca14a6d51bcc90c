# Read counts and a sample sheet, and print how many genes follow `time` by limma-voom, at q < 0.05.
suppressMessages(library(limma))
files <- commandArgs(trailingOnly = TRUE)
counts <- as.matrix(read.csv(files[1], row.names = 1))
design <- model.matrix(~time, read.csv(files[2], row.names = 1)[colnames(counts), ])
fit <- eBayes(lmFit(voom(counts[rowMeans(counts) >= 10, ], design), design))
cat(sum(topTable(fit, 2:ncol(design), number = Inf)$adj.P.Val < 0.05), "\n")
