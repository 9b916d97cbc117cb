# shellcheck shell=bash
# What the scripts of this folder share. They set $checkout first.

fail() { # STATUS PROBLEM CAUSE REMEDY
  printf 'potluck: %s\n  cause:  %s\n  remedy: %s\n' "$2" "$3" "$4" >&2
  exit "$1"
}

# With -h or --help among the arguments, prints the comment at the top of the script, and exits.
answer_help() { # ARGUMENT...
  local argument
  for argument; do
    [[ $argument == -h || $argument == --help ]] || continue
    sed -n '1d; /^#/!q; s/^# \?//p' "$0"
    exit 0
  done
}

until_true() { # COMMAND...: for up to two minutes
  for _ in $(seq 600); do "$@" &>/dev/null && return; sleep 0.2; done
  fail 1 "gave up waiting" "this never held: $*" "see the logs on the test hosts"
}

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# Installs those of the Debian packages that are missing, and says so first.
need_packages() {
  local package missing=()
  command -v dpkg-query >/dev/null ||
    fail 125 "cannot install what is missing" "this is not Debian or Ubuntu" "install these, or their like, by hand: $*"
  for package; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  echo "Installing missing packages with apt-get: ${missing[*]}" >&2
  ((EUID == 0)) || command -v sudo >/dev/null ||
    fail 125 "cannot install packages" "you are not root, and there is no sudo" "have root run: apt-get install ${missing[*]}"
  as_root apt-get update -qq >&2 || true # one broken source should not stop the others from serving
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends --no-remove "${missing[@]}" >&2
}

find_debian_mirror() {
  local mirror
  # shellcheck disable=SC2016 # apt's own placeholder
  mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | head -1)
  mirror=${mirror:-${DEBIAN_MIRROR-}}
  [[ $mirror ]] && echo "$mirror"
}

# shellcheck disable=SC2034 # for make_debian's callers
course_packages='gcc g++ gfortran make gdb openmpi-bin libopenmpi-dev python3-mpi4py'

machine_of() { sed 's/amd64/x86_64/; s/arm64/aarch64/' <<<"$1"; } # what Linux calls an architecture of Debian's

# Makes a Debian root without documentation. TARGET is a directory, or a file that ends in .tar.
make_debian() { # SUITE ARCH TARGET PACKAGES [OPTION OF MMDEBSTRAP...]
  local mirror emulator=()
  mirror=$(find_debian_mirror) ||
    fail 125 "cannot fetch Debian's packages" "apt has no source of Debian's here" "set DEBIAN_MIRROR to the address of one"
  need_packages mmdebstrap debian-archive-keyring arch-test
  if ! arch-test "$2" >/dev/null; then
    need_packages qemu-user-static
    emulator=("${checkout:?}/scripts/lib/emulating" "$(machine_of "$2")")
    as_root "${emulator[@]}" arch-test "$2" >/dev/null ||
      fail 125 "cannot build for $2" "this machine cannot run its programs" "run: sudo apt install binfmt-support"
  fi
  echo "Making a Debian $1 for $2 in $3" >&2
  # shellcheck disable=SC2016 # mmdebstrap gives its hooks the root
  as_root "${emulator[@]}" mmdebstrap --quiet --variant=apt "--architectures=$2" "--include=$4" \
    --dpkgopt='path-exclude=/usr/share/'{doc,man,info,locale}'/*' --dpkgopt='path-include=/usr/share/'{'doc/*/copyright','man/man[0-9]'} "${@:5}" \
    --customize-hook='rm -f "$1/etc/resolv.conf" "$1/etc/hostname"' "$1" "$3" "$mirror"
}

has_jdk() {
  [[ $("${JAVA_HOME:+$JAVA_HOME/bin/}javac" -version 2>&1) =~ javac\ ([0-9]+) ]] && ((BASH_REMATCH[1] >= 17))
}

has_cc() {
  echo 'int main(void) { return 0; }' | ${CC:-cc} -static -x c -o /dev/null - 2>/dev/null
}

need_build_tools() {
  has_cc || need_packages gcc libc6-dev
  if ! has_jdk; then
    # Newer releases have dropped 17, and older ones have a default below it.
    if [[ $(apt-cache policy openjdk-17-jdk-headless 2>/dev/null) == *Candidate:\ [0-9]* ]] || grep -qE '"(11|22.04)"' /etc/os-release; then
      need_packages openjdk-17-jdk-headless
    else
      need_packages default-jdk-headless
    fi
  fi
  command -v mvn >/dev/null || need_packages maven
}

build_jar() { # MODULE: submit, or packaging for all that the packages need too
  { has_jdk && command -v mvn >/dev/null; } ||
    fail 125 "cannot build potluck" "it needs a JDK of version 17 or later, and Maven" "run: sudo apt install default-jdk-headless maven"
  has_cc || fail 125 "cannot build potluck" "it needs a C compiler named cc that can link a static program" \
    "run: sudo apt install gcc libc6-dev (on Fedora: sudo dnf install gcc glibc-static)"
  echo "Building potluck..." >&2
  (cd "${checkout:?}" && mvn -B -q -Dquick -Dmaven.test.skip -pl "$1" -am package) >&2
}

# Lays out an installation in the new directory DIR.
assemble() { # DIR [NATIVE-DIR MACHINE]: the last two are for another kind of processor
  mkdir -p "$1/lib"
  cp -R "$checkout/submit/src/main/dist/." "$1"
  cp "$checkout/submit/target/potluck.jar" "$1/lib/"
  cp "${2:-$checkout/native/target/libexec}"/{potluck-native,potluck-launchers.so,potluck-names.so,potluck-pmi.so} "$1/libexec/"
  cp -R "$checkout"/native/{observer,preload/guard.c} "$1/libexec/"
  local name jna
  mkdir -p "$1/libexec/slurm"
  for name in sbatch salloc srun squeue sacct scancel sinfo scontrol; do ln -sf ../potluck-native "$1/libexec/slurm/$name"; done
  jna=com/sun/jna/linux-$(echo "${3:-$(uname -m)}" | sed 's/_/-/; s/^i.86$/x86/; s/^armv.*/arm/')/libjnidispatch.so
  (cd "$1/libexec" && jar xf ../lib/potluck.jar "$jna" && mv "$jna" . && rm -r com)
  cp -R "$checkout"/{examples,LICENSE,NOTICE} "$1/"
  rm -rf "$1"/examples/{bin,.gitignore}
  chmod -R u+w,go-w,a+rX "$1"
}
