# Prints the answers that tests/methods/test_mapped_methods.py holds as literals.
# Recorded with R 4.5.3 and caret 7.0.1.
suppressMessages({library(caret); library(kernlab)})
options(digits = 10)
x <- as.matrix(iris[, 1:4])
y <- iris[, 5]

for (method in c("svmLinear", "svmRadial")) for (search in c("grid", "random")) {
  set.seed(1)
  print(getModelInfo(method, regex = FALSE)[[1]]$grid(x, y, 2, search))
}

print(predict(ksvm(x[, 2:4], x[, 1], kpar = list(sigma = 0.5), tol = 1e-6), x[c(1, 60, 140), 2:4]))
