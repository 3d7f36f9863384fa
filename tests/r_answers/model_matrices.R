# Records R's model matrices for test_formulas.py. In this folder: Rscript model_matrices.R
d <- data.frame(
  y = c(1, 3, 2, 5, 4, 7, 6, 9), x = 1:8, z = c(2, 1, 4, 3, 7, 5, 9, 4),
  g = factor(strsplit("aabbccab", "")[[1]]), h = factor(strsplit("uvuvvuuv", "")[[1]]),
  t = strsplit("TFFTTFTT", "")[[1]] == "T", o = factor(c(1:5, 1:3), ordered = TRUE)
)
formulas <- c(
  "y ~ .", "y ~ x*g + z", "y ~ g:h", "y ~ g:x + h", "y ~ g*h - 1", "y ~ x + t + g - 1", "y ~ 0 + g:x + h",
  "y ~ (x + z + g)^2 - x:z", "y ~ z:x + x", "y ~ (g + h):(x + z)", "y ~ .^2 - o - t:.", "y ~ o*h", "y ~ x*z*g*h",
  "y ~ I(x^2) + log(z + 1) + I(-x^2/z * 2) + I(x >= 3)", "y ~ poly(x, 3) + poly(z, 2, raw = TRUE):h",
  "y ~ scale(x) + scale(z, center = FALSE) + log(x, 2) + sqrt(abs(x - z))", "y ~ factor(z) + as.factor(g)",
  "y ~ x + g:h + x:g:h", "y ~ -1 + o + 1", "y ~ I(0.1 * x - -z) + exp(x/8) + log1p(x) + log2(z):log10(x)",
  "y ~ x + z + -z", "y ~ x - -z", "y ~ x + z - -z", "y ~ x + z - +z", "y ~ --x + z", "y ~ g + -1", "y ~ g - 1 - -1",
  "y ~ x * -z * g", "y ~ x + -z:g + h", "y ~ x + -z * g", "y ~ x * +z:g", "y ~ 1 * g + x", "y ~ -x^2 + z",
  "y ~ g/x", "y ~ g/h/x", "y ~ g/(h + x)", "y ~ (g + h)/x", "y ~ g/h * x", "y ~ g * h/x", "y ~ x/z", "y ~ g/x - 1",
  "y ~ x %in% g", "y ~ g + (x + z) %in% (g + h)", "y ~ g:h %in% x * z", "y ~ g/x %in% h", "y ~ x + z %in% -g",
  "y ~ scale(x, center = 1, scale = 1) + scale(z, 1) + scale(x, TRUE, 1) + scale(z, 0, 2) + scale(x, -1, -2)",
  "y ~ as.numeric(x) + as.numeric(g) + as.numeric(t) + as.numeric(o) + as.integer(-z/2) + as.double(x > 3)",
  "y ~ as.numeric(factor(z)) + as.numeric(factor(t)) + log(as.numeric(g)):h + factor(t)"
)
# Each column is kept as one weighted sum of its rows.
recorded <- sapply(formulas, function(formula) {
  m <- model.matrix(as.formula(formula), d)
  jsonlite::toJSON(as.list(drop(sqrt(1:8) %*% m)[colnames(m) != "(Intercept)"]), auto_unbox = TRUE, digits = I(13))
})
writeLines(c("{", paste0('"', formulas, '": ', recorded, collapse = ",\n"), "}"), "model_matrices.json")
