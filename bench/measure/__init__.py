"""One module for each group of figures; __main__ lists them."""
