# A schema records what each predictor was. A model stores the records of only those that are
# `described`, because on wide data the plain numbers' would outweigh the trees.

plain_record <- list(kinds = "number", units = 1, levels = list(NULL), unused = list(NULL),
                     ncat = 0L)

# The schema of predictors that are all plain numbers.
plain_schema <- function(names, named) {
  c(list(names = names, named = named), lapply(plain_record, rep, length(names)))
}

pack_schema <- function(schema) {
  described <- which(schema$kinds != "number" | schema$ncat > 0L)
  for (part in names(plain_record)) {
    schema[[part]] <- schema[[part]][described]
  }
  schema$described <- described
  schema
}

# On wide data this takes as long as to predict a few rows, so the latest result is kept.
unpack_schema <- function(schema) {
  parts <- schema[c("names", "described", names(plain_record))]
  if (!identical(parts, state$packed_schema)) {
    state$full_schema <- describe_all(parts)[names(plain_record)]
    state$packed_schema <- parts
  }
  schema[names(plain_record)] <- state$full_schema
  schema$described <- NULL
  schema
}

describe_all <- function(schema) {
  described <- schema$described
  count <- length(schema$names)
  for (part in names(plain_record)) {
    values <- rep_len(plain_record[[part]], count)
    values[described] <- schema[[part]]
    schema[[part]] <- values
  }
  schema
}
