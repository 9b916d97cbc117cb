#!/bin/bash
# Installs MPICH into a directory of its own on the machine that submits jobs. It needs no root.
set -euo pipefail
shopt -s extglob
checkout=$(cd "$(dirname "$(readlink -f "$0")")/.." && pwd)
# shellcheck source=scripts/lib/common.sh
. "$checkout/scripts/lib/common.sh"
# shellcheck source=scripts/lib/mpich-packages.sh
. "$checkout/scripts/lib/mpich-packages.sh"
# shellcheck source=scripts/lib/mpich-source.sh
. "$checkout/scripts/lib/mpich-source.sh"

usage='scripts/setup.sh [-m32] [-f] [--prefix DIR] [--tarball FILE]'
m32='' force='' prefix='' tarball=''
while (($#)); do
  case $1 in
    -m32) m32=-m32 ;;
    -f) force=yes ;;
    --prefix | --tarball)
      [[ -n ${2-} && $2 != -* ]] || fail 2 "wrong usage of scripts/setup.sh" "$1 needs a path" "run: $usage"
      if [[ $1 == --prefix ]]; then prefix=$2; else tarball=$2; fi
      shift
      ;;
    -h | --help)
      cat <<HELP
Usage: $usage
Install MPICH on this machine alone, without root.
  -m32            Build 32-bit programs, which run on 32-bit and 64-bit x86 nodes.
  -f              Replace what this script installed there before.
  --prefix DIR    Where to install. Default: mpich in the share directory.
  --tarball FILE  Build this MPICH source archive, and use no packages.
HELP
      exit 0
      ;;
    *) fail 2 "wrong usage of scripts/setup.sh" "it has no option $1" "run: $usage" ;;
  esac
  shift
done

share_directory() {
  local settings=${POTLUCK_HOME:-${XDG_CONFIG_HOME:-$HOME/.config}/potluck}/settings.toml line=''
  # A home that several machines mount has a folder for each, named after one of its adapters.
  local address
  for address in $(cat /sys/class/net/*/address 2>/dev/null | tr -d :); do
    [[ ! -r ${settings%/*}/machine-$address/settings.toml ]] || { settings=${settings%/*}/machine-$address/settings.toml && break; }
  done
  local basic='=[[:space:]]*"(/[^"\\]*)"' literal="=[[:space:]]*'(/[^']*)'"
  [[ ! -r $settings ]] || line=$(grep -m1 -E '^[[:space:]]*share[[:space:]]*=' "$settings") || true
  if [[ $line =~ $basic || $line =~ $literal ]]; then
    echo "${BASH_REMATCH[1]}"
  elif [[ -n $line ]]; then
    fail 125 "cannot tell the share directory" "$settings has no plain absolute path in: $line" "mend that line, or give --prefix DIR"
  elif [[ -d /srv/potluck && -w /srv/potluck ]]; then
    echo /srv/potluck
  else
    echo "$HOME/.local/share/potluck"
  fi
}

# Runs a noisy command. If it fails, its last words are the cause.
step() { # PROBLEM REMEDY COMMAND...
  "${@:3}" >"$work/step.log" 2>&1 </dev/null ||
    fail 125 "$1" "$(tail -n 8 "$work/step.log" | sed '2,$s/^/          /' | grep . || echo "$3 failed or took too long")" "$2"
}

check_compiler() {
  command -v gcc >/dev/null || fail 125 "cannot set up MPICH" "there is no C compiler" "run: sudo apt install gcc libc6-dev"
  [[ -z $m32 || $(uname -m) == @(x86_64|i?86) ]] ||
    fail 125 "cannot build 32-bit x86 programs" "this machine is $(uname -m)" "leave out -m32"
  local remedy="run: sudo apt install libc6-dev${m32:+ gcc-multilib}"
  printf '#include <errno.h>\nint main(void) { return 0; }\n' >"$work/empty.c"
  step "gcc${m32:+ -m32} cannot build a program" "$remedy" gcc $m32 -o "$work/empty" "$work/empty.c"
  step "this machine cannot run what gcc${m32:+ -m32} builds" "$remedy, or set TMPDIR to a directory that allows programs" "$work/empty"
}

# The marker lists the entries that this script made. Nothing else in the prefix is ever moved or deleted.
move_installation() { # FROM TO
  local entry
  for entry in bin etc include lib share; do
    if grep -qsx "$entry" "$1/$marker" && [[ -e $1/$entry ]]; then mv -T "$1/$entry" "$2/$entry"; fi
  done
  [[ ! -e $1/$marker ]] || mv "$1/$marker" "$2/"
}

# Some distributions ship an MPICH whose ranks each believe they are alone, so count them.
two_ranks_meet() {
  "$prefix/bin/mpicc" -o "$work/ring" "$checkout/examples/ring.c" &&
    UCX_TLS=self,sm FI_PROVIDER=tcp FI_TCP_IFACE=lo timeout 60 "$prefix/bin/mpiexec" -hosts 127.0.0.1 -n 2 "$work/ring" |
    tee "$work/ring.out" && grep -q 'round 2 ranks and came back as 2' "$work/ring.out"
}

clean_up() {
  if [[ -n $on_trial ]]; then
    move_installation "$prefix" "$swap/new"
    move_installation "$swap/old" "$prefix"
  fi
  rm -rf "$work" ${swap:+"$swap"}
  [[ -z $made_prefix ]] || rmdir --ignore-fail-on-non-empty "$prefix"
}

[[ -n $prefix ]] || prefix=$(share_directory)/mpich
prefix=$(realpath -m -- "$prefix")
[[ $prefix != *[:\$]* ]] || fail 2 "cannot install into $prefix" "a library path cannot hold : or \$" "choose another with --prefix DIR"
[[ -z $tarball || (-f $tarball && -r $tarball) ]] ||
  fail 2 "cannot read $tarball" "it is not a readable file" "give a source archive of MPICH, such as mpich-4.3.0.tar.gz"

marker=.potluck-setup
if [[ -f $prefix/$marker && -z $force ]]; then
  echo "$(head -n 1 "$prefix/$marker") is already installed in $prefix, and was left alone. Give -f to reinstall."
  exit 0
fi
[[ -f $prefix/$marker || -z $(ls -A "$prefix" 2>/dev/null) ]] ||
  fail 125 "cannot install into $prefix" "it holds files that this script did not put there" "give a new or empty directory with --prefix DIR"

umask 022
made_prefix='' on_trial='' swap=''
[[ -e $prefix ]] || made_prefix=yes
{ mkdir -p "$prefix" && [[ -w $prefix ]]; } 2>/dev/null ||
  fail 125 "cannot install into $prefix" "it cannot be written" "choose a directory of your own with --prefix DIR"
work=$(mktemp -d)
trap clean_up EXIT
check_compiler

mkdir "$work/new"
if [[ -n $tarball ]]; then mpich_from_source "$tarball" "$work/new"; else mpich_from_packages "$work/new"; fi
entries=$(ls "$work/new")
printf 'MPICH%s\n%s\n' "${m32:+ (32-bit)}" "$entries" >"$work/new/$marker"
for entry in $entries; do
  [[ ! -e $prefix/$entry ]] || grep -qsx "$entry" "$prefix/$marker" ||
    fail 125 "cannot install into $prefix" "this script did not make $prefix/$entry" "move it away, or give another --prefix DIR"
done

# The slow copy comes first, and the old installation is kept until the new one has run a program.
swap=$(mktemp -d "$prefix/.swap.XXXXXX")
mkdir "$swap/old"
step "cannot install into $prefix" "make room there, or give another --prefix DIR" cp -RP "$work/new" "$swap/new"
move_installation "$prefix" "$swap/old"
on_trial=yes
move_installation "$swap/new" "$prefix"
step "the new MPICH cannot run two ranks, so nothing was changed" "build another version with --tarball FILE" two_ranks_meet
on_trial=''

echo "Installed $(head -n 1 "$prefix/$marker") in $prefix."
echo "To use it: export PATH=$(printf %q "$prefix/bin"):\$PATH"
