# Shared by the commands in tools/, which source it. Everything that they download or build goes
# under $RFOREST_CACHE and is reused; the user's R libraries are only read.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cache=${RFOREST_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/rforest}
# Cargo tells builds apart by file times alone, so two checkouts must not share a directory.
build=$cache/checkout-$(printf '%s' "$root" | cksum | cut -d ' ' -f 1)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

mkdir -p "$build/library"
if [ -d "${RFOREST_SHARED:-}" ]; then RFOREST_SHARED=$(cd "$RFOREST_SHARED" && pwd); fi
export PATH="$PATH:${CARGO_HOME:-$HOME/.cargo}/bin"
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$build/target}

# These are part of R itself, so conda-forge has no package for them.
base_packages='compiler|datasets|graphics|grDevices|grid|methods|parallel|splines|stats|tools|utils'

step() { printf '\n== %s\n' "$*"; }
fail() { printf '%s\n' "$@" >&2; exit 1; }
have() { command -v "$1" >/dev/null; }

# Prints the entries of the given DESCRIPTION fields, one a line, without versions.
description_entries() {
  awk -v fields=" $* " '
    /^[^ \t]/ { selected = index(fields, " " substr($1, 1, length($1) - 1) " "); $1 = "" }
    selected { gsub(/\([^)]*\)/, ""); gsub(/,/, " "); for (i = 1; i <= NF; i++) print $i }
  ' "$root/DESCRIPTION"
}

# Runs an action of packages.R on the R that is on PATH.
r_packages() { Rscript "$root/tools/packages.R" "$1" "$root/DESCRIPTION" $packages; }

have_programs() {
  for program in $programs; do have "$program" || return 1; done
}

use_conda_r() {
  local prefix=$cache/conda action=create
  export PATH="$prefix/bin:$PATH"
  # Packages that were compiled for another R would not load in this one.
  export R_LIBS=$build/library R_LIBS_USER=$build/library
  unset R_HOME R_LIBS_SITE
  if [ -x "$prefix/bin/Rscript" ]; then
    if r_packages check && have_programs; then return; fi
    action=install
  fi
  step "Installing R and its packages in $prefix"
  local names
  names=$(printf 'r-%s\n' $packages | grep -Evx "r-($base_packages)" | tr 'A-Z' 'a-z')
  "$1" "$action" --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge \
    r-base=4.5 $programs $names || fail "$1 could not install R with these packages:" $names
  hash -r
}

# Puts on PATH an R that has what the job needs: `demo`, `test` or `development`. It is the user's
# R if that lacks nothing, else one from conda-forge, else the user's with packages from CRAN.
# RFOREST_USE_CONDA=true ignores the user's R.
set_up() {
  packages= programs=
  case $1 in
    test) packages=$(description_entries Suggests) ;;
    development)
      packages=$(description_entries Suggests Config/Needs/development)
      programs="pandoc qpdf"
      ;;
  esac
  packages="$(description_entries Imports) $packages ${extra_packages:-}"
  have cargo || fail "Rust was not found. See https://www.rust-lang.org/tools/install"

  if [ "${RFOREST_USE_CONDA:-}" != true ] && have Rscript; then
    cran_library=$cache/cran-$(R --version | cksum | cut -d ' ' -f 1)
    mkdir -p "$cran_library"
    export R_LIBS=$build/library:$cran_library${R_LIBS:+:$R_LIBS}
    if r_packages check && have_programs; then return; fi
  fi
  for manager in micromamba mamba conda; do
    if have "$manager"; then
      use_conda_r "$manager"
      return
    fi
  done
  [ "${RFOREST_USE_CONDA:-}" != true ] || fail "RFOREST_USE_CONDA=true requires micromamba or conda."
  have Rscript || fail "Neither R nor micromamba was found. Install one, then run this again:" \
    "  Debian, Ubuntu: sudo apt-get install r-base-dev" \
    "  Fedora:         sudo dnf install R" \
    "  macOS:          brew install micromamba" \
    "  elsewhere:      see https://www.r-project.org"
  have_programs || fail "Install these programs, or micromamba, then run this again: $programs"
  step "Installing R packages in $cran_library"
  RFOREST_CRAN_LIBRARY=$cran_library r_packages install
}

# Copies the package to $scratch/rforest, so that nothing is compiled in the checkout. File times
# are kept, so that cargo reuses its work.
stage_package() {
  mkdir "$scratch/rforest"
  tar -C "$root" -cf - --exclude=.git --exclude=target --exclude='*.o' --exclude='*.so' \
    --exclude=vendor --exclude='vendor*.*' . | tar -C "$scratch/rforest" -xf -
}

install_package() {
  step "Installing rforest in $build/library"
  stage_package
  # An interrupted installation would leave a lock that stops the next one.
  R CMD INSTALL --no-lock --library="$build/library" "$scratch/rforest"
}

# Through R CMD, cargo sees the same R as it does in an installation, and so rebuilds nothing.
run_cargo() { (cd "$root/src/rust" && R CMD cargo "$@"); }
