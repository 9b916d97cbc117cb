# shellcheck shell=bash
# Builds MPICH from a source archive. Read by setup.sh, which gives it $work, $prefix, $m32 and step.

mpich_from_source() { # TARBALL DIR
  local source=${work:?}/source flags extra
  [[ ${prefix:?} != *[!A-Za-z0-9/._+@-]* ]] ||
    fail 2 "cannot build for $prefix" "MPICH's build breaks on spaces and special characters in a path" "choose another with --prefix DIR"
  command -v make >/dev/null || fail 125 "cannot build MPICH" "there is no make" "run: sudo apt install make"
  mkdir "$source"
  step "cannot unpack $1" "download the archive again" tar -xf "$1" -C "$source" --strip-components=1 --no-same-owner
  [[ -x $source/configure && -d $source/src/pm/hydra ]] ||
    fail 2 "$1 is not a release of MPICH" "it lacks configure or src/pm/hydra" "give an archive such as mpich-4.3.0.tar.gz"

  # Nemesis speaks shared memory and TCP with no fabric library, and builds in a fraction of ch4's time.
  flags=(--prefix="$prefix" --libdir="$prefix/lib" --with-device=ch3:nemesis --with-pm=hydra --disable-static
    --with-wrapper-dl-type=runpath "CC=gcc${m32:+ -m32}")
  [[ -z $m32 ]] || flags+=(--build=i686-pc-linux-gnu)
  if echo 'int main() {}' | g++ ${m32:+-m32} -x c++ -o "$work/empty" - 2>/dev/null; then
    flags+=("CXX=g++${m32:+ -m32}")
  else
    flags+=(--disable-cxx)
  fi
  if echo end | gfortran ${m32:+-m32} -x f95 -ffree-form -o "$work/empty" - 2>/dev/null; then
    flags+=("FC=gfortran${m32:+ -m32}" "F77=gfortran${m32:+ -m32}" {FFLAGS,FCFLAGS}"=-fallow-argument-mismatch")
  else
    flags+=(--disable-fortran)
  fi
  read -ra extra <<<"${MPICH_CONFIGURE_FLAGS-}"

  echo "Configuring MPICH..." >&2
  step "cannot configure MPICH" "install what it asks for, or set MPICH_CONFIGURE_FLAGS" env -C "$source" ./configure "${flags[@]}" "${extra[@]}"
  echo "Building MPICH, which takes many minutes..." >&2
  step "cannot build MPICH" "try a newer release" env MAKEFLAGS="${MAKEFLAGS:--j$(nproc)}" make -C "$source"
  step "cannot install MPICH" "make room in ${TMPDIR:-/tmp}" make -C "$source" install DESTDIR="$work/staged"
  mv "$work/staged$prefix"/* "$2"
}
