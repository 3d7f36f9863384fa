"""The steps before a model: pre-processing, tf-idf and class sampling."""
