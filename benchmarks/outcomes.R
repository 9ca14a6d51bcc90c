# Rscript outcomes.R ALPHA FOLDER: fit cv.glmnet on each split, and write each fit's seconds and then its predictions.
arguments <- commandArgs(trailingOnly = TRUE)
setwd(arguments[2])
labels <- as.matrix(read.table("labels.txt"))
values <- matrix(readBin("values.bin", "double", file.size("values.bin") / 8), nrow = nrow(labels), byrow = TRUE)
is_survival <- ncol(labels) == 2

set.seed(0)
invisible(loadNamespace("glmnet"))
for (split in strsplit(readLines("training.txt"), " ")) {
  rows <- as.integer(split) + 1
  y <- if (is_survival) survival::Surv(labels[rows, 1], labels[rows, 2]) else labels[rows, 1]
  seconds <- system.time(fit <- suppressWarnings(glmnet::cv.glmnet(
    values[rows, ], y, alpha = as.numeric(arguments[1]), nfolds = 5, family = if (is_survival) "cox" else "gaussian"
  )))
  predicted <- predict(fit, values[-rows, ], s = "lambda.min")
  cat(seconds[["elapsed"]], predicted, "\n", sep = "\t", file = "calls.txt", append = TRUE)
}
