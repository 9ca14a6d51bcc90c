# The vegan and ade4 sides of the benchmarks of whole studies. Prints the median seconds, and then the answer.
#   Rscript whole_studies.R adonis2|coinertia FOLDER N_SAMPLES ROUNDS
arguments <- commandArgs(trailingOnly = TRUE)
table_in <- function(name) {
  path <- file.path(arguments[2], name)
  matrix(readBin(path, "double", file.size(path) / 8), nrow = as.integer(arguments[3]), byrow = TRUE)
}
seconds <- function(work) median(replicate(as.integer(arguments[4]), system.time(work())[["elapsed"]]))
first <- table_in("first.bin")

if (arguments[1] == "adonis2") {
  suppressMessages(library(vegan))
  design <- read.csv(file.path(arguments[2], "design.csv"), colClasses = "factor")
  took <- seconds(function() found <<- adonis2(first ~ dose * time, design, method = "euclidean", by = "terms"))
  answer <- found$R2[1:3]
} else {
  library(ade4)
  tables <- lapply(list(first, table_in("second.bin")), as.data.frame)
  took <- seconds(function() {
    x <<- dudi.pca(tables[[1]], scannf = FALSE)
    y <<- dudi.pca(tables[[2]], scannf = FALSE)
    found <<- coinertia(x, y, scannf = FALSE)
    test <<- randtest(found, 999)
  })
  answer <- c(test$obs, found$eig[1], test$pvalue)
}
cat(sprintf("%.15g", c(took, answer)))
