# Records R's draws for tests/test_stream.py. Each ends with the next uniform, which shows where the stream stands.
draws <- list(
  normal = quote(rnorm(5)),
  shifted_normal = quote(rnorm(5, c(1, 10), c(2, 0, 0.5))),
  uniform = quote(runif(5, c(1, 3), 3)),
  coin = quote(rbinom(12, 1, c(0.2, 0.5, 0.9, 0, 1))),
  counts = quote(rbinom(12, c(10, 50, 0), c(0.3, 0.8))),
  fraction = quote(sample(100, 0.29 * 100) - 1),
  weighted = quote(sample(9, 6, prob = c(1, 1, 2, 0, 2, 5, 1, 2, 1)) - 1),
  weighted_again = quote(sample(2, 12, TRUE, prob = c(0.7, 0.3)) - 1),
  alias = quote(sample(300, 20, TRUE, prob = 1:300 %% 7 + 1) - 1)
)
answers <- lapply(c(Rejection = "Rejection", Rounding = "Rounding"), function(kind) lapply(draws, function(draw) {
  suppressWarnings(set.seed(11, sample.kind = kind))
  sprintf("%a", as.double(c(eval(draw), runif(1))))
}))
jsonlite::write_json(answers, "tests/r_answers/draws.json")
