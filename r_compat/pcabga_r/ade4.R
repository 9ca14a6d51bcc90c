# What pcabga asks of ade4. Numbers and names arrive as arguments, and never as code.

# Everything stays in one function, because ade4 re-evaluates the calls that it stores.
reference <- function(values, groups, method, scale, blocks = NULL, covariates = NULL, test = NULL) {
  table <- as.data.frame(values)
  every_axis <- min(dim(values))
  parent <- switch(method,
    coa = ade4::dudi.coa(table, scannf = FALSE, nf = every_axis),
    nsc = ade4::dudi.nsc(table, scannf = FALSE, nf = every_axis),
    pca = ade4::dudi.pca(table, scale = scale, scannf = FALSE, nf = every_axis)
  )
  if (is.null(blocks)) {
    ordination <- parent
    between <- ade4::bca(parent, factor(groups), scannf = FALSE, nf = every_axis)
    result <- list(inertia_ratio = between$ratio, centroid = between$li, score = between$ls)
  } else {
    # Partial redundancy analysis: the nuisance columns are removed from the table, and from the groups.
    indicators <- function(codes) outer(codes, sort(unique(codes)), "==") + 0
    independent <- function(columns, before = NULL) {
      pivoted <- qr(cbind(1, before, columns))
      kept <- pivoted$pivot[seq_len(pivoted$rank)] - ncol(cbind(1, before))
      columns[, kept[kept > 0], drop = FALSE]
    }
    nuisance <- independent(cbind(indicators(blocks), covariates))
    contrasts <- independent(indicators(groups), before = nuisance)
    partial <- as.matrix(stats::lm.wfit(cbind(1, nuisance), contrasts, parent$lw)$residuals)
    ordination <- ade4::pcaivortho(parent, as.data.frame(nuisance), scannf = FALSE, nf = every_axis)
    between <- ade4::pcaiv(ordination, as.data.frame(partial), scannf = FALSE, nf = every_axis)
    result <- list(inertia_ratio = sum(between$eig) / sum(ordination$eig))
    if (ncol(contrasts) == length(unique(groups)) - 1) {  # or else the effects are not unique
      raw <- as.matrix(parent$tab) %*% (as.matrix(between$c1) * between$cw)
      centred <- sweep(nuisance, 2, colSums(nuisance * parent$lw))
      effects <- as.matrix(stats::lm.wfit(cbind(centred, 1, contrasts), raw, parent$lw)$coefficients)
      result$score <- raw - centred %*% effects[seq_len(ncol(nuisance)), , drop = FALSE]
      result$centroid <- rowsum(result$score * parent$lw, groups) / as.vector(rowsum(parent$lw, groups))
    }
  }
  result <- c(result, list(
    eigenvalue = between$eig, loading = between$c1, gene_score = between$co, ordination_eigenvalue = ordination$eig,
    ordination_loading = ordination$c1, ordination_gene_score = ordination$co, ordination_score = ordination$li
  ))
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
