plants <- data.frame(height = 1:24 * 1.25, soil = rep(c("clay", "loam", "sand"), 8L),
                     yield = round(1:24 / 3 + rep(c(0, 4, 9), 8L), 2L))

plant_answer <- function(train, new = train, ...) {
  unname(predict(seeded_fit(yield ~ ., train, ntree = 10, ...), new))
}

plant_file <- function(edit = identity, write = utils::write.csv) {
  path <- tempfile(fileext = ".csv")
  writeLines(edit(utils::capture.output(write(plants, row.names = FALSE, quote = FALSE))), path)
  path
}

test_that("a CSV as people save it gives the clean answer, or a message with the cause", {
  clean <- plant_answer(plants)
  padded <- plant_file(function(lines) replace(lines, 2:9, sub(",(\\D+),", ", \\1 ,", lines[2:9])))
  semicolons <- plant_file(write = utils::write.csv2)
  gaps <- plant_file(function(lines) c(lines[1:5], "", ",,", lines[-(1:5)]))
  recased <- plant_file(function(lines) replace(lines, 2L, sub("clay", "Clay", lines[[2L]])))
  titled <- plant_file(function(lines) c("Field trial,,", lines))
  expect_identical(plant_answer(read.csv(padded), plants), clean)
  expect_identical(plant_answer(plants, read.csv(padded, stringsAsFactors = TRUE)), clean)
  expect_identical(plant_answer(read.csv2(semicolons)), clean)
  expect_identical(plant_answer(read.csv(gaps), plants, na.action = na.omit), clean)
  expect_warning(with_gap <- plant_answer(plants, read.csv(gaps)), class = "rforest_warning_unseen")
  expect_identical(with_gap, append(clean, NA, 4L))
  expect_refusal(plant_answer(read.csv(gaps)), "missing", "rows are empty")
  expect_refusal(plant_answer(read.csv(semicolons, sep = ";")), "column", "decimal commas")
  expect_refusal(plant_answer(plants, read.csv(semicolons, sep = ";")), "column", "`height`")
  expect_refusal(plant_answer(read.csv2(plant_file())), "column", "separator")
  expect_identical(plant_answer(read.csv(recased)),
                   plant_answer(transform(plants, soil = replace(soil, 1L, "Clay"))))
  expect_refusal(plant_answer(plants, read.csv(recased)), "column", "case differ")
  expect_refusal(plant_answer(read.csv(titled)), "column", "title line")
})

test_that("other packages' readers and containers give the answer of a data frame", {
  for (package in c("readr", "data.table", "tibble", "haven")) skip_if_not_installed(package)
  stata <- tempfile(fileext = ".dta")
  haven::write_dta(transform(plants, soil = factor(soil)), stata)
  tables <- list(readr::read_csv(plant_file(), show_col_types = FALSE), tibble::as_tibble(plants),
                 data.table::fread(plant_file(write = utils::write.csv2), sep = ";", dec = ","),
                 haven::read_dta(stata))
  clean <- plant_answer(plants)
  for (table in tables) {
    expect_identical(plant_answer(table, plants), clean)
    expect_identical(plant_answer(plants, table), clean)
    fit <- seeded_fit(table[, 1:2], table[, 3L], ntree = 10)
    expect_identical(unname(predict(fit, table)), clean)
  }
})

test_that("a spreadsheet gives the answer of the data that it holds", {
  skip_if_not_installed("readxl")
  sheet <- readxl::read_excel(readxl::readxl_example("datasets.xlsx"), "chickwts")
  expect_identical(predict(seeded_fit(weight ~ feed, sheet, ntree = 10), chickwts),
                   predict(seeded_fit(weight ~ feed, chickwts, ntree = 10), sheet))
})
