# shellcheck shell=bash
# What the end-to-end tests and the benchmark need. Downloads are kept in $tools; the kit is made afresh.

tools=/opt/potluck-test

find_conda() { command -v micromamba || command -v mamba || command -v conda; }

# What the machine's own apt has.
need_test_tools() {
  need_build_tools
  need_packages gcc g++ gfortran make libc6-dev gcc-multilib fonts-dejavu-core mpich libmpich-dev openmpi-bin libopenmpi-dev python3-mpi4py \
    bubblewrap iproute2 nftables tcpdump procps perl socat openssl bsdutils libfaketime shellcheck git curl gdb valgrind \
    user-mode-linux kmod nfs-common nfs-kernel-server autofs slurmd slurmctld slurm-client munge patchelf \
    asciidoctor man-db zsh systemd libpam-systemd dbus default-jre-headless hpcc lammps e2fsprogs umoci skopeo busybox-static
  # Ubuntu's package installs a snap.
  if grep -q '^ID=ubuntu' /etc/os-release; then need_packages chromium-chromedriver; else need_packages chromium chromium-driver; fi
  [[ -x $tools/m32/bin/mpicc ]] || as_root "${checkout:?}/scripts/setup.sh" -m32 -f --prefix "$tools/m32"
}

# For the tests with the tag "conda".
need_conda_tools() {
  need_conda java25 openjdk=25
  need_conda mpich5 mpich=5.0.2
  need_conda openmpi5 openmpi=5.0.11
  need_conda mvapich mvapich=4.1
  need_conda intel impi_rt=2021.17
}

# For the long tests of the workspace and of software, and for their benchmark.
need_applications() {
  need_packages openfoam openfoam-examples libhdf5-openmpi-dev fio stress-ng cmake r-cran-rmpi gromacs quantum-espresso quantum-espresso-data python3-h5py-mpi
  need_conda python python=3.12 numpy mpi4py mpich
  need_packages squashfs-tools
  need_conda apptainer apptainer
  need_root lammps bookworm 'lammps openmpi-bin'
}

# For the tests of PyTorch, Dask and Jupyter, and for their benchmark.
need_learning_tools() {
  need_conda learning python=3.12 'pytorch=*=cpu_generic*' numpy mpi4py mpich dask-mpi ipyparallel notebook
}

# For the tests of Slurm's commands, and for their benchmark.
need_workflow_tools() {
  need_packages snakemake environment-modules
  need_conda workflows python=3.12 submitit dask-jobqueue parsl
}

# For the tests of two kinds of processor: the course's images, and a kernel for an emulated Arm machine.
need_arm() {
  need_packages qemu-system-arm cpio
  [[ ! -e $tools/arm.complete ]] || return 0
  as_root rm -rf "$tools"/{arm-kernel,courses}
  as_root mkdir -p "$tools"
  make_debian bookworm arm64 "$tools/arm-kernel" 'linux-image-cloud-arm64 busybox-static' --variant=extract
  local images
  images=$(mktemp -d)
  "$checkout/scripts/image" --arch amd64 --arch arm64 "$images"
  chmod -R a+rX "$images"
  as_root mv "$images" "$tools/courses"
  as_root touch "$tools/arm.complete"
}

need_root() { # NAME SUITE PACKAGES
  [[ ! -e $tools/$1.complete ]] || return 0
  as_root rm -rf "${tools:?}/$1"
  as_root mkdir -p "$tools"
  make_debian "$2" amd64 "$tools/$1" "$3"
  as_root touch "$tools/$1.complete"
}

# For the tests with the tag "debian13".
need_debian_13_tools() {
  [[ -d $tools/newer-libc ]] || unpack_debian_13 "$tools/newer-libc" download libc6
  need_condor
  need_root course trixie "${course_packages:?}"
}

# An earlier release, built from this repository's history, to upgrade from.
need_release() { # COMMIT
  local prefix=$tools/release-$1 source
  [[ ! -e $prefix/.complete ]] || return 0
  git -C "$checkout" cat-file -e "$1^{commit}" 2>/dev/null ||
    fail 125 "cannot build the release $1" "this checkout does not have that commit" "use a git clone with its whole history: git fetch --unshallow"
  echo "Building the release $1 into $prefix" >&2
  source=$(mktemp -d)
  git -C "$checkout" archive "$1" | tar -C "$source" -xf -
  "$source/scripts/install" "$source/prefix" >/dev/null
  as_root rm -rf "$prefix"
  as_root mkdir -p "$tools"
  as_root cp -R "$source/prefix" "$prefix"
  as_root touch "$prefix/.complete"
  rm -rf "$source"
}

# Debian 12 has no HTCondor, and conda-forge's has no daemons. Debian 13's runs here with its own C library.
need_condor() {
  local root=$tools/condor file
  local libraries=$root/usr/lib/x86_64-linux-gnu
  [[ ! -e $root/.complete ]] || return 0
  as_root rm -rf "$root"
  unpack_debian_13 "$root" --download-only --no-install-recommends install condor
  for file in "$root"/usr/{bin,sbin,libexec/condor}/condor_*; do
    if [[ -L $file ]] || ! patchelf --print-interpreter "$file" &>/dev/null; then continue; fi
    as_root patchelf --set-interpreter "$libraries/ld-linux-x86-64.so.2" --force-rpath --set-rpath "$libraries:$root/usr/lib" "$file"
  done
  as_root touch "$root/.complete"
}

need_conda() { # NAME PACKAGE...
  [[ ! -e $tools/$1/.complete ]] || return 0
  local conda
  conda=$(find_conda) ||
    fail 125 "cannot install ${*:2}" "it comes from conda-forge, and there is no micromamba, mamba or conda in PATH" "install one of them"
  echo "Installing ${*:2} from conda-forge into $tools/$1" >&2
  as_root "$conda" create -q -y -p "$tools/$1" --override-channels -c conda-forge "${@:2}" >/dev/null
  as_root touch "$tools/$1/.complete"
}

# Unpacks packages of Debian 13 into DIR, with apt's state kept apart so that nothing is installed.
unpack_debian_13() { # DIR APT-ARGUMENT...
  local apt=(apt-get -qq -y) work mirror package
  echo "Unpacking Debian 13's ${*: -1} into $1" >&2
  [[ -e /usr/share/keyrings/debian-archive-keyring.gpg ]] || need_packages debian-archive-keyring
  work=$(mktemp -d)
  mkdir -p "$work"/{lists/partial,archives/partial,tree}
  : >"$work/status"
  mirror=$(find_debian_mirror) ||
    fail 125 "cannot fetch packages of Debian 13" "apt has no source of Debian's here" "set DEBIAN_MIRROR to the address of one"
  echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror trixie main" >"$work/sources.list"
  apt+=(-o "Dir::Etc::SourceList=$work/sources.list" -o Dir::Etc::SourceParts=/dev/null -o "Dir::Cache=$work"
    -o "Dir::State::Lists=$work/lists" -o "Dir::State::status=$work/status" -o APT::Sandbox::User=root)
  "${apt[@]}" update
  (cd "$work/archives" && "${apt[@]}" "${@:2}")
  for package in "$work"/archives/*.deb; do dpkg -x "$package" "$work/tree"; done
  as_root mv "$work/tree" "$1"
  rm -r "$work"
}

compile_with() { # MPI SOURCE OUTPUT: makes OUTPUT.MPI
  local conda=(cc "-L$tools/$1/lib" "-Wl,-rpath,$tools/$1/lib" -O1 -o "$3.$1" "$2")
  case $1 in
    mpich | openmpi) "mpicc.$1" -O1 -o "$3.$1" "$2" ;;
    m32) "$tools/m32/bin/mpicc" -O1 -o "$3.$1" "$2" ;;
    # Intel's runtime has no headers, and it keeps to MPICH's binary interface.
    intel) "${conda[@]}" -I/usr/include/x86_64-linux-gnu/mpich -l:libmpi.so.12 ;;
    *) "${conda[@]}" "-I$tools/$1/include" -lmpi ;;
  esac
}

make_kit() { # DIR MPI...
  local mpi program act=$checkout/e2e/src/test/programs/act.c libc=$tools/newer-libc/usr/lib/x86_64-linux-gnu
  chmod 755 "$1"
  "$checkout/scripts/install" --no-build "$1" >/dev/null
  for mpi in "${@:2}"; do
    compile_with "$mpi" "$act" "$1/act"
    for program in boss self spawn steady wrong; do compile_with "$mpi" "$checkout/e2e/src/test/programs/$program.c" "$1/$program"; done
    [[ $mpi != *mpich* && $mpi != openmpi* ]] || compile_with "$mpi" "$checkout/e2e/src/test/programs/together.c" "$1/together"
    [[ $mpi != openmpi* && $mpi != mpich5 ]] || compile_with "$mpi" "$checkout/e2e/src/test/programs/world.c" "$1/world"
  done
  compile_with openmpi "$checkout/e2e/src/test/programs/paths.c" "$1/paths"
  # They might disconnect, so Open MPI's own mpiexec and daemons start them.
  for program in act steady; do mpicc.openmpi -O1 -o "$1/$program.orted" "${act%/*}/$program.c" -Wl,-u,MPI_Comm_disconnect; done
  # It asks for a function that the C library has had only since 2.38.
  [[ ! -d $libc ]] || mpicc.openmpi -O1 -o "$1/act.newer-libc" "$act" -Wl,-u,strlcpy,--no-as-needed "$libc/libc.so.6" "$libc/ld-linux-x86-64.so.2"
  cp -R "$checkout"/e2e/src/test/programs/{arm-*,at-terminal,churn.py,kinds.c,guest-*,guide,press-tab,hdf5-rows.c,wrong.*,mistakes.c,own-profiler.c} "$1/"
  chmod -R a+rX "$1"
}
