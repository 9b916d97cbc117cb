# shellcheck shell=bash
# Makes a self-contained MPICH out of the distribution's packages. Read by setup.sh, which gives it $work, $m32 and step.

# Unpacks MPICH and all it depends on into $work/root. apt gets a state of its own, in which nothing is
# installed and i386 is known, so that the system is neither changed nor relied on.
unpack_packages() {
  local apt=${work:?}/apt native arch package
  native=$(dpkg --print-architecture)
  arch=${m32:+i386}
  arch=${arch:-$native}
  mkdir -p "$apt"/{lists,archives}/partial "$work/root"
  : >"$apt/status"
  cat >"$apt/conf" <<CONF
#clear APT::Update;
#clear APT::Architectures;
#clear DPkg;
APT::Architectures { "$native"; "$arch"; };
APT::Sandbox::User "$(id -un)";
Acquire::Languages "none";
Dir::State "$apt";
Dir::State::lists "$apt/lists";
Dir::State::status "$apt/status";
Dir::Cache "$apt";
Dir::Log "$apt";
CONF
  local get=(env -C "$apt/archives" apt-get -c "$apt/conf" -qq) problem="cannot download MPICH for $arch"
  local remedy="check the network and apt's sources, or give --tarball FILE"
  echo "Downloading MPICH for $arch..." >&2
  "${get[@]}" update >&2 || true # one broken source should not stop the others from serving
  step "$problem" "$remedy" "${get[@]}" install -y --download-only --no-install-recommends "mpich:$arch"
  # What the headers' package depends on is compilers, and the machine's own are used.
  step "$problem" "$remedy" "${get[@]}" download "libmpich-dev:$arch" "patchelf:$native"
  for package in "$apt"/archives/*.deb; do
    step "cannot unpack ${package##*/}" "make room in ${TMPDIR:-/tmp}" dpkg -x "$package" "$work/root"
  done
}

# Has the ELF file look for its libraries in LIB, and brings them there. The C library stays the machine's.
adopt() { # FILE LIB
  local patchelf=$work/root/usr/bin/patchelf name found
  "$patchelf" --set-rpath "\$ORIGIN/$(realpath --relative-to="${1%/*}" "$2")" "$1"
  for name in $("$patchelf" --print-needed "$1"); do
    [[ ! -e $2/$name && $name != @(ld-linux*|ld64.so.*|lib@(c|m|mvec|dl|rt|pthread|resolv|util|anl).so.*) ]] || continue
    found=$(find "$work/root" -name "$name" -xtype f -print -quit)
    [[ -n $found ]] || fail 125 "cannot set up MPICH" "${1##*/} needs $name, which its packages lack" "give --tarball FILE"
    cp -L "$found" "$2/$name"
    adopt "$2/$name" "$2"
  done
}

# The distribution's own wrappers have /usr built into them.
write_wrapper() { # FILE VARIABLE COMPILER LIBRARIES
  cat >"$1" <<WRAPPER
#!/bin/bash
# Runs $3, or \$$2, with this installation's MPICH. -show prints the command instead.
prefix=\$(dirname "\$(dirname "\$(readlink -f "\$0")")")
read -ra command <<<"\${$2:-$3}"
command+=(${m32:+-m32 }"-I\$prefix/include")
link=("-L\$prefix/lib" -Xlinker -rpath -Xlinker "\$prefix/lib" "-Wl,--enable-new-dtags" $4)
WRAPPER
  cat >>"$1" <<'WRAPPER'
run=exec
[[ $* != -v ]] || link=()
for argument; do
  case $argument in
    -show | -link[-_]info) run=echo && continue ;;
    -compile[-_]info) run=echo link=() && continue ;;
    -c | -S | -E | -M | -MM) link=() ;;
  esac
  command+=("$argument")
done
"$run" "${command[@]}" "${link[@]}"
WRAPPER
  chmod +x "$1"
}

mpich_from_packages() { # DIR
  local root=$work/root name file header
  { command -v apt-get && command -v dpkg; } >/dev/null ||
    fail 125 "cannot download MPICH" "this is not Debian or Ubuntu" "give a source archive with --tarball FILE"
  unpack_packages
  mkdir "$1"/{bin,lib}

  header=$(find "$root/usr" -path '*mpich*' -name mpi.h -type f -print -quit)
  [[ -n $header ]] || fail 125 "cannot set up MPICH" "its packages have no mpi.h" "give --tarball FILE"
  cp -RL "${header%/*}" "$1/include"
  for name in mpiexec.hydra hydra_pmi_proxy mpichversion; do
    cp -L "$root/usr/bin/$name" "$1/bin/"
    adopt "$1/bin/$name" "$1/lib"
  done
  for file in "$root"/usr/lib/*/libmpich{,cxx,fort}.so.+([0-9]); do
    name=${file##*/}
    [[ -e $1/lib/$name ]] || cp -L "$file" "$1/lib/"
    adopt "$1/lib/$name" "$1/lib"
    ln -s "$name" "$1/lib/${name%.*}"
  done
  # UCX loads these from beside its own library, and no file names them.
  for file in "$root"/usr/lib/*/ucx/libuct_{cma,ib,rdmacm}.so.0; do
    [[ -e $file ]] || continue
    mkdir -p "$1/lib/ucx"
    cp -L "$file" "$1/lib/ucx/"
    adopt "$1/lib/ucx/${file##*/}" "$1/lib"
  done

  write_wrapper "$1/bin/mpicc" MPICH_CC gcc -lmpich
  write_wrapper "$1/bin/mpicxx" MPICH_CXX g++ '-lmpichcxx -lmpich'
  write_wrapper "$1/bin/mpifort" MPICH_FC 'gfortran -fallow-argument-mismatch' '-lmpichfort -lmpich'
  ln -s mpifort "$1/bin/mpif90"
  ln -s mpiexec.hydra "$1/bin/mpiexec"
  ln -s mpiexec.hydra "$1/bin/mpirun"
}
