# Checks the Rust toolchain, and writes src/Makevars or src/Makevars.win from its template.
# configure runs this in the package's root directory.
is_windows <- .Platform$OS.type == "windows"
requirements <- read.dcf("DESCRIPTION", "SystemRequirements")
minimum_version <- sub(".*rustc *>= *([0-9.]*[0-9]).*", "\\1", requirements)
install_advice <- "Install Rust with rustup: see https://www.rust-lang.org/tools/install"

abort_configuration <- function(problem, ...) {
  message("\nrforest needs Rust ", minimum_version, " or later to compile, but ", problem, ".\n",
          paste0(c(...), "\n"), "Then install rforest again.\n")
  quit(status = 1L)
}

# Returns the path of `program`, after printing its version as CRAN requires.
find_rust_program <- function(program) {
  # R started from a desktop lacks the PATH that rustup gives to shells.
  home <- Sys.getenv(if (is_windows) "USERPROFILE" else "HOME")
  cargo_home <- Sys.getenv("CARGO_HOME", file.path(home, ".cargo"))
  rustup_path <- file.path(cargo_home, "bin", paste0(program, if (is_windows) ".exe"))
  path <- Find(file.exists, c(Sys.which(program), rustup_path))
  if (is.null(path)) {
    abort_configuration(paste(program, "was not found"), install_advice)
  }
  report <- suppressWarnings(system2(path, "--version", stdout = TRUE))
  if (!is.null(attr(report, "status"))) {
    abort_configuration(paste(path, "does not run"),
                        "Choose a toolchain with: rustup default stable")
  }
  message("Using ", report)
  if (numeric_version(sub("^\\S+ ([0-9.]+).*", "\\1", report)) < minimum_version) {
    abort_configuration(paste(path, "is", report), "Run 'rustup update stable' if you have rustup.",
                        "Otherwise remove that Rust, or put a newer one before it on PATH.",
                        install_advice)
  }
  if (is_windows) chartr("\\", "/", path) else path
}

# Rust's default target differs from R's on Windows, and can on macOS. Elsewhere this is "".
get_rust_target <- function() {
  architecture <- if (grepl("^(aarch64|arm64)", R.version$platform)) "aarch64" else "x86_64"
  if (is_windows) {
    uses_llvm <- architecture == "aarch64" || grepl("clang", Sys.getenv("R_COMPILED_BY"))
    paste0(architecture, "-pc-windows-gnu", if (uses_llvm) "llvm")
  } else if (grepl("-apple-", R.version$platform)) {
    paste0(architecture, "-apple-darwin")
  } else {
    ""
  }
}

check_rust_target <- function(rustc, target) {
  directory <- system2(rustc, c("--print target-libdir --target", target), stdout = TRUE)
  if (!dir.exists(directory)) {
    abort_configuration("this Rust lacks the target that R uses",
                        paste("Add it in a terminal with: rustup target add", target))
  }
}

quote_for_make <- function(path) {
  gsub("$", "$$", shQuote(path, "sh"), fixed = TRUE)
}

cargo <- find_rust_program("cargo")
rustc <- find_rust_program("rustc")
target <- get_rust_target()
if (nzchar(target)) {
  check_rust_target(rustc, target)
}

# pkgload sets DEVTOOLS_LOAD during `load_all()` and `document()`. DEBUG is not read, because other
# programs set it too, and an installation would silently become slow.
profile <- if (Sys.getenv("DEVTOOLS_LOAD") == "rforest") "dev" else "release"
message("Using Cargo's ", profile, " profile")

substitutions <- c(CARGO = quote_for_make(cargo), RUSTC = quote_for_make(rustc), PROFILE = profile,
                   TARGET = target, SYSTEM = Sys.info()[["sysname"]])
makevars_path <- if (is_windows) "src/Makevars.win" else "src/Makevars"
lines <- readLines(paste0(makevars_path, ".in"))
for (name in names(substitutions)) {
  lines <- gsub(paste0("@", name, "@"), substitutions[[name]], lines, fixed = TRUE)
}
# Binary mode keeps LF line endings on Windows.
writeBin(charToRaw(paste0(lines, "\n", collapse = "")), makevars_path)
