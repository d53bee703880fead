# Classical scaling of proximities, for `MDSplot()`.

# `cmdscale()` finds every axis, in time that grows with the cube of the rows, and cannot be
# interrupted. So it is kept for when that is quick, or when many axes are wanted.
scale_proximities <- function(proximity, k) {
  rows <- nrow(proximity)
  if (rows <= 500L || k > rows / 10) {
    return(stats::cmdscale(1 - proximity, k = k, eig = TRUE))
  }
  check_memory(c("`MDSplot()`" = 8 * rows^2))
  squares <- (1 - proximity)^2
  centre <- function(block) block - rep(colMeans(block), each = rows)
  axes <- leading_eigen(function(block) -centre(squares %*% centre(block)) / 2, rows, k)
  real <- axes$values > 1e-10 * axes$values[[1L]]
  if (!all(real)) {
    warn("The proximities span only ", sum(real), " of the ", k, " dimensions.")
  }
  points <- axes$vectors[, real, drop = FALSE] * rep(sqrt(axes$values[real]), each = rows)
  rownames(points) <- rownames(proximity)
  list(points = points, eig = c(axes$values, rep(NA, rows - k)), x = NULL, ac = 0,
       GOF = c(NA_real_, NA_real_))
}

# The `k` largest eigenvalues of a symmetric matrix and their vectors, by block Lanczos iteration
# (Golub and Underwood, 1977). `multiply` gives the matrix's product with a block of columns.
leading_eigen <- function(multiply, size, k) {
  wanted <- seq_len(k)
  # Any start without a pattern serves, and this one leaves R's random numbers alone.
  block <- matrix((1e4 * sin(seq_len(size * (k + 4L)))) %% 1 - 0.5, size)
  basis <- products <- matrix(0, size, 0L)
  repeat {
    block <- block[, seq_len(min(ncol(block), size - ncol(basis))), drop = FALSE]
    # Once is not enough where the block lies almost within the basis.
    for (pass in 1:3) {
      block <- qr.Q(qr(block - basis %*% crossprod(basis, block), LAPACK = TRUE))
    }
    basis <- cbind(basis, block)
    block <- multiply(block)
    products <- cbind(products, block)
    small <- eigen(crossprod(basis, products), symmetric = TRUE)
    mix <- small$vectors[, wanted, drop = FALSE]
    vectors <- basis %*% mix
    residuals <- products %*% mix - vectors * rep(small$values[wanted], each = size)
    if (norm(residuals, "F") <= 1e-10 * max(abs(small$values)) || ncol(basis) == size) {
      return(list(values = small$values[wanted], vectors = vectors))
    }
  }
}
