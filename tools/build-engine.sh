#!/bin/sh
# Compiles the Rust engine to src/librforest.a. Makevars runs this from src/, and sets CARGO.
# Usage: build-engine.sh dev|release [target triple]
set -eu
profile=$1 triple=${2:-}

# Left in place, a release build would make R CMD check report Rust's own calls to abort().
# A development build stays, for incremental rebuilds.
temporary_directory=rust/target/package
trap 'rm -rf "$temporary_directory"; rmdir rust/target 2>/dev/null || true' EXIT
case $profile in
  dev) target_directory=rust/target output_directory=debug ;;
  release) target_directory=$temporary_directory output_directory=release ;;
esac
target_directory=${CARGO_TARGET_DIR:-$target_directory}

set -- --profile "$profile" --lib --locked --manifest-path rust/Cargo.toml \
  --target-dir "$target_directory"
[ "$profile" = release ] || set -- "$@" --features rforest-core/sse2-only
[ -z "$triple" ] || set -- "$@" --target "$triple"

# A release tarball builds under CRAN's rules: no network, no writing to the home directory, 2 jobs.
if [ -f rust/vendor.tar.xz ]; then
  mkdir -p "$temporary_directory"
  tar -xJf rust/vendor.tar.xz -C "$temporary_directory"
  CARGO_HOME="$(pwd)/$temporary_directory/home"
  export CARGO_HOME
  set -- "$@" --offline --config 'source.crates-io.replace-with="vendored"' \
    --config "source.vendored.directory=\"$temporary_directory/vendor\""
  [ "${NOT_CRAN:-}" = true ] || set -- "$@" --jobs 2
fi

"$CARGO" build "$@"
cp "$target_directory/$triple/$output_directory/librforest.a" librforest.a
