# Co-inertia by ade4. Numbers and names arrive as arguments, and never as code.

# ade4 re-evaluates the calls that it stores, so both tables keep their names in this one function.
reference_coinertia <- function(first, second, n_axes, groups = NULL, nuisance = NULL) {
  n_samples <- nrow(first$values)
  equal <- rep(1 / n_samples, n_samples)
  weighed <- function(side) {
    table <- as.data.frame(side$values)
    own <- switch(side$method,
      coa = ade4::dudi.coa(table, scannf = FALSE),
      nsc = ade4::dudi.nsc(table, scannf = FALSE),
      pca = ade4::dudi.pca(table, scale = side$scale, scannf = FALSE)
    )
    # Co-inertia needs the same row weights in both tables, and COA and NSC give each table its own.
    even <- ade4::dudi.pca(own$tab, row.w = equal, col.w = own$cw, scale = FALSE, scannf = FALSE)
    if (is.null(nuisance)) {
      return(even)
    }
    within <- ade4::pcaivortho(even, as.data.frame(nuisance), scannf = FALSE)
    if (is.null(groups)) {
      return(within)
    }
    contrasts <- stats::lm.fit(cbind(1, nuisance), stats::model.matrix(~ factor(groups)))$residuals
    ade4::pcaiv(within, as.data.frame(contrasts[, colSums(contrasts^2) > 1e-12, drop = FALSE]), scannf = FALSE)
  }
  x <- weighed(first)
  y <- weighed(second)
  found <- ade4::coinertia(x, y, scannf = FALSE, nf = n_axes)
  scores <- list(first_score = found$lX, second_score = found$lY)
  if (!is.null(groups) && is.null(nuisance)) {
    found <- ade4::bca(found, factor(groups), scannf = FALSE, nf = n_axes)
    scores <- list(first_score = found$lsX, second_score = found$lsY)
  } else if (!is.null(groups)) {
    scores <- list()
  }
  eigenvalue <- found$eig[seq_len(found$nf)]
  # ade4's RV leaves out the eigenvalues that are below 1e-7 of the first.
  whole <- sum(as.matrix(found$tab)^2 * outer(found$lw, found$cw))
  result <- list(
    rv = found$RV * whole / sum(found$eig), first_eigenvalue = eigenvalue, second_eigenvalue = eigenvalue,
    first_loading = found$c1, second_loading = found$l1
  )
  lapply(c(result, scores), function(part) unname(as.matrix(part)))
}
