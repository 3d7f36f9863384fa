# Prints the answers that tests/methods/test_mapped_methods.py holds as literals.
# Recorded with R 4.5.3 and caret 7.0.1; the last line needs klaR (1.7.4, under R 4.4).
suppressMessages({library(caret); library(glmnet); library(kernlab)})
options(digits = 10)
x <- as.matrix(iris[, 1:4])
y <- iris[, 5]

for (method in c("svmLinear", "svmRadial", "glmnet")) for (search in c("grid", "random")) {
  set.seed(1)
  print(getModelInfo(method, regex = FALSE)[[1]]$grid(x, y, 2, search))
}

print(coef(glmnet(x[, 2:4], x[, 1], alpha = 0.5, lambda = 0.05, thresh = 1e-14)))
print(coef(glmnet(x[51:150, ], factor(y[51:150]), "binomial", alpha = 0.5, lambda = 0.02, thresh = 1e-14)))
print(sapply(coef(glmnet(x, y, "multinomial", alpha = 0.5, lambda = 0.02, thresh = 1e-14)), as.matrix))
print(predict(ksvm(x[, 2:4], x[, 1], kpar = list(sigma = 0.5), tol = 1e-6), x[c(1, 60, 140), 2:4]))

print(predict(klaR::NaiveBayes(iris[, 1:4], y, usekernel = TRUE), iris[c(51, 71, 84, 107, 134), 1:4])$posterior)
