# What R and reticulate print.
format: 1
messages:
  r:
    forms: |
      reticulate
        [4] base64enc_0.1-3 Rcpp_0.12.16 reticulate_1.5.0.9005
      error in py_\w{1,30}\(
        Error in py_call_impl(callable, dots$args, dots$keywords) :
      caught illegal operation
        * caught illegal operation
  illegal-instruction:
    forms: |
      caught illegal operation
        * caught illegal operation
