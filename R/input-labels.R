# Categories are labels, not codes. Labels match whatever their encoding, Unicode normal form,
# padding or kind of space.
# All text work is done on the distinct labels, never on the rows.

label_keys <- function(labels) {
  # Text in an unknown encoding is matched by its bytes.
  bad <- !validEnc(labels) | Encoding(labels) == "bytes"
  if (any(bad)) {
    labels[bad] <- iconv(labels[bad], "UTF-8", "UTF-8", sub = "byte")
  }
  keys <- enc2utf8(labels)
  # R never marks an ASCII string with an encoding.
  non_ascii <- which(Encoding(keys) == "UTF-8")
  if (length(non_ascii)) {
    keys[non_ascii] <- normalize_labels(keys[non_ascii])
  }
  gsub("^[\\h\\v]+|[\\h\\v]+$", "", keys, perl = TRUE)
}

# Converts UTF-8 labels to NFC. Other spaces become U+0020, and zero-width ones are removed.
normalize_labels <- function(labels) {
  labels <- gsub("\\p{Zs}", " ", gsub("[\u200b\u2060\ufeff]", "", labels, perl = TRUE), perl = TRUE)
  bytes <- engine_value(engine_normalize_text(writeBin(labels, raw(), useBytes = TRUE)))
  `Encoding<-`(readBin(bytes, "character", length(labels)), "UTF-8")
}

# A column as distinct `labels` and the `codes` that point into them.
split_labels <- function(column) {
  if (is.factor(column)) {
    return(list(labels = as.character(levels(column)), codes = as.integer(column)))
  }
  # The first rows usually have every label, and `unique()` is slow on many.
  distinct <- function(values) as.vector(unique(values[!is.na(values)]))
  labels <- distinct(column[seq_len(min(length(column), 1000L))])
  codes <- match(column, labels)
  if (anyNA(codes)) {
    rest <- which(is.na(codes))
    labels <- c(labels, distinct(column[rest]))
    codes[rest] <- match(column[rest], labels)
  }
  list(labels = labels, codes = codes)
}

# The `position` of each code's label.
recode <- function(codes, position) {
  if (identical(position, seq_along(position))) codes else position[codes]
}

# `read.csv()` leaves an empty cell of a text column as "", where other readers give NA.
blank_to_na <- function(column) {
  parts <- split_labels(column)
  blank <- label_keys(parts$labels) %in% c("", NA)
  if (any(blank)) {
    is.na(column) <- which(blank[parts$codes])
  }
  column
}

# The `levels` of a text or factor column, its `codes`, and the levels that are `unused`.
learn_labels <- function(column, what) {
  parts <- split_labels(column)
  keys <- label_keys(parts$labels)
  distinct <- if (is.factor(column)) unique(keys) else sort(unique(keys), method = "radix")
  position <- match(keys, distinct)
  codes <- recode(parts$codes, position)
  counts <- tabulate(codes, length(distinct))
  is_declared <- is.ordered(column) || inherits(column, "AsIs")
  if (!is_declared && !check_markers(parts$labels, keys, is.factor(column), what) &&
        length(distinct) > most_codes) {
    used <- counts[position] > 0L & !is.na(keys)
    check_misread(parts$labels[used], unique(keys[used]), is.factor(column), what)
  }
  # A label with one spelling keeps it, so that predictions compare equal to the user's data.
  levels <- distinct
  single <- which(tabulate(position, length(distinct))[position] == 1L)
  levels[position[single]] <- parts$labels[single]
  list(levels = levels, codes = codes, unused = which(counts == 0L))
}

# A new column's `codes` among the training `levels`. Labels that training never declared are
# `unseen`, and their codes follow the levels'. `stored` has the values behind haven's labels.
match_column <- function(column, levels, what, stored = NULL) {
  if (inherits(column, "haven_labelled")) {
    column <- labelled_like(column, levels)
  }
  column <- base_column(column, what)
  if (is.object(column) && !is.factor(column)) {
    column <- as.character(column)
  }
  parts <- split_labels(column)
  position <- match_labels(parts$labels, levels, stored)
  unseen <- character()
  if (anyNA(position)) {
    present <- tabulate(parts$codes, length(position)) > 0L
    new <- is.na(position) & present & !is.na(parts$labels)
    keys <- label_keys(as.character(parts$labels[new]))
    unseen <- sort(unique(keys), method = "radix")
    check_unseen(unseen, label_keys(levels), is_text(column) || length(stored), what)
    position[new] <- length(levels) + match(keys, unseen)
  }
  codes <- recode(parts$codes, position)
  if (anyNA(levels)) {
    # `addNA()` made missing a category of its own.
    codes[is.na(codes)] <- which(is.na(levels))
  }
  list(codes = codes, unseen = unseen)
}

# Readers turn a column of labels such as "01" or "F" into numbers or logicals.
match_labels <- function(labels, levels, stored) {
  if (identical(labels, levels)) {
    return(seq_along(levels))
  }
  if (is.numeric(labels) && is.numeric(stored)) {
    return(match(labels, stored))
  }
  position <- if (is.character(labels)) match(labels, levels) else rep(NA_integer_, length(labels))
  if (!anyNA(position)) {
    return(position)
  }
  keys <- label_keys(levels)
  read <- if (is.character(labels)) {
    stored
  } else if (is.logical(labels)) {
    as.logical(keys)
  } else {
    as_number(keys)
  }
  read[duplicated(read) | duplicated(read, fromLast = TRUE)] <- NA
  # An exact match stands, because an older model may have two levels with the same key.
  position[is.na(position)] <- match(label_keys(as.character(labels[is.na(position)])), keys)
  rest <- is.na(position) & !is.na(labels)
  position[rest] <- match(labels[rest], read)
  position
}

# Refuses new labels that are surely the training `keys` in another form.
check_unseen <- function(unseen, keys, are_labels, what) {
  if (!length(unseen)) {
    return(invisible())
  }
  if (!are_labels && all(is.na(as_number(keys)) & is.na(as.logical(keys)))) {
    abort("column", what, " holds values such as ", enumerate(unseen, "", 3L), ", but held the ",
          "labels ", enumerate(keys, "\""), " in training. Give the labels, not their codes.")
  }
  folded <- tolower(keys)
  twin <- match(tolower(unseen), folded)
  # Case has a meaning where training tells labels apart by it, as in "AA" and "Aa".
  recased <- !is.na(twin) & !anyDuplicated(folded)
  if (any(recased)) {
    abort("column", what, " has ", enumerate(unseen[recased], "\""), " where training had ",
          enumerate(keys[twin[recased]], "\""), ". Upper and lower case differ.")
  }
}

# The engine's codes for a new column. A split sends a code past its levels to the heavier child.
encode_labels <- function(column, levels, ordered, what, stored = NULL) {
  found <- match_column(column, levels, what, stored)
  if (!length(found$unseen)) {
    return(found$codes)
  }
  warn_unseen(unseen_in(found$unseen, what))
  new <- which(found$codes > length(levels))
  if (ordered) {
    structure(replace(found$codes, new, NaN), class = "rforest_ranks")
  } else {
    replace(found$codes, new, length(levels) + 1L)
  }
}

# An unseen label has no rank among ordered levels. As NaN, it goes to the heavier child of a
# split on numbers, but its row must not count as incomplete.
#' @export
is.na.rforest_ranks <- function(x) {
  is.na(unclass(x)) & !is.nan(unclass(x))
}

unseen_in <- function(unseen, what) {
  paste0(what, " has ", enumerate(unseen, "\""), ", which training did not have.")
}

warn_unseen <- function(findings) {
  warning(warningCondition(
    paste(c(findings, "At a split, such a label goes with most of the training rows."),
          collapse = " "),
    findings = findings, class = c("rforest_warning_unseen", "rforest_warning")
  ))
}

# Evaluates `code`, and joins all its warnings about unseen labels into one.
with_one_unseen_warning <- function(code) {
  findings <- NULL
  value <- withCallingHandlers(code, rforest_warning_unseen = function(warning) {
    findings <<- union(findings, warning$findings)
    invokeRestart("muffleWarning")
  })
  if (length(findings)) {
    warn_unseen(findings)
  }
  value
}
