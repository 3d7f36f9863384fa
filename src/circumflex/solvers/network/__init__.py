"""Networks with one hidden layer (Ripley, 1996), to the last bit of R's nnet."""
