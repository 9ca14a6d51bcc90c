# Rscript classifiers.R PEER FOLDER: fit on each split in the folder, and write the calls and the seconds of each fit.
arguments <- commandArgs(trailingOnly = TRUE)
setwd(arguments[2])
labels <- factor(readLines("labels.txt"))
values <- matrix(readBin("values.bin", "double", file.size("values.bin") / 8), nrow = length(labels), byrow = TRUE)
balanced <- function(y) as.vector(length(y) / nlevels(y) / table(y)[y])
stratified <- function(y, n_folds) (order(order(y, runif(length(y)))) %% n_folds) + 1

# Each returns the function that calls new samples.
peers <- list(
  glmnet = function(x, y) {
    fit <- glmnet::cv.glmnet(x, y, weights = balanced(y), foldid = stratified(y, 5), alpha = 0.5,
                             family = if (nlevels(y) == 2) "binomial" else "multinomial")
    function(new) predict(fit, new, s = "lambda.min", type = "class")
  },
  pamr = function(x, y) {
    data <- list(x = t(x), y = y)
    fit <- pamr::pamr.train(data, prior = rep(1 / nlevels(y), nlevels(y)))
    errors <- pamr::pamr.cv(fit, data)
    function(new) pamr::pamr.predict(fit, t(new), max(errors$threshold[errors$error == min(errors$error)]))
  }
)

set.seed(0)
invisible(loadNamespace(arguments[1]))
sink(nullfile())
for (split in strsplit(readLines("training.txt"), " ")) {
  rows <- as.integer(split) + 1
  seconds <- system.time(call <- suppressWarnings(peers[[arguments[1]]](values[rows, ], droplevels(labels[rows]))))
  cat(seconds[["elapsed"]], as.character(call(values[-rows, ])), "\n", sep = "\t", file = "calls.txt", append = TRUE)
}
