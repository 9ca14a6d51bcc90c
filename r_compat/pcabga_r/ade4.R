# What pcabga asks of ade4. Numbers and names arrive as arguments, and never as code.

# Everything stays in one function, because ade4 re-evaluates the calls that it stores.
reference <- function(values, groups, method, scale, blocks = NULL, test = NULL) {
  table <- as.data.frame(values)
  every_axis <- min(dim(values))
  parent <- switch(method,
    coa = ade4::dudi.coa(table, scannf = FALSE, nf = every_axis),
    nsc = ade4::dudi.nsc(table, scannf = FALSE, nf = every_axis),
    pca = ade4::dudi.pca(table, scale = scale, scannf = FALSE, nf = every_axis)
  )
  ordination <- parent
  if (!is.null(blocks)) {
    ordination <- ade4::wca(parent, factor(blocks), scannf = FALSE, nf = every_axis)
  }
  between <- ade4::bca(ordination, factor(groups), scannf = FALSE, nf = every_axis)
  result <- list(
    eigenvalue = between$eig, inertia_ratio = between$ratio, loading = between$c1, gene_score = between$co,
    centroid = between$li, score = between$ls, ordination_eigenvalue = ordination$eig,
    ordination_loading = ordination$c1, ordination_gene_score = ordination$co, ordination_score = ordination$li
  )
  if (!is.null(test)) {
    new_rows <- as.matrix(ade4::suprow(parent, as.data.frame(test))$tabsup)
    result$test_score <- new_rows %*% (as.matrix(between$c1) * between$cw)
  }
  lapply(result, function(part) unname(as.matrix(part)))
}

versions <- function() {
  c(as.character(getRversion()), utils::packageDescription("ade4")$Version)
}

# `parts` holds plain vectors and matrices. ade4's plots look up the groups and the parent in the stored call.
as_between <- function(parts) {
  framed <- function(values, rows, prefix) {
    stats::setNames(data.frame(values, row.names = rows), paste0(prefix, seq_len(ncol(values))))
  }
  fac <- factor(parts$groups[parts$codes], levels = parts$groups)
  parent <- list(tab = stats::setNames(data.frame(parts$shown, row.names = parts$samples), parts$shown_genes),
                 lw = parts$sample_weight)
  between <- list(
    tab = stats::setNames(data.frame(parts$centroid %*% t(parts$loading), row.names = parts$groups), parts$genes),
    cw = stats::setNames(parts$gene_weight, parts$genes),
    lw = as.vector(tapply(parts$sample_weight, fac, sum)),
    eig = parts$eigenvalue,
    rank = length(parts$eigenvalue),
    nf = length(parts$eigenvalue),
    l1 = framed(sweep(parts$centroid, 2, sqrt(parts$eigenvalue), "/"), parts$groups, "RS"),
    co = framed(parts$gene_score, parts$genes, "Comp"),
    li = framed(parts$centroid, parts$groups, "Axis"),
    c1 = framed(parts$loading, parts$genes, "CS"),
    ls = framed(parts$score, parts$samples, "CS"),
    as = framed(parts$inertia_axes, parts$inertia_axis_names, "CS"),
    ratio = parts$inertia_ratio
  )
  # The call holds an environment, which prints in a word, where the values themselves would fill the screen.
  stored <- list2env(list(x = parent, fac = fac), parent = emptyenv())
  between$call <- call("bca.dudi", x = call("$", stored, quote(x)), fac = call("$", stored, quote(fac)))
  structure(between, class = c("between", "dudi"))
}
