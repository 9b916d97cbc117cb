package potluck.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Base64;
import java.util.List;
import java.util.stream.Stream;

/** One test host. Commands are bash, run as its unprivileged user in that user's home. */
record Host(int number) {
    static final String STATE = "~/.local/state/potluck";

    String name() {
        return Lab.NAME + number;
    }

    String address() {
        return "198.18.0." + number;
    }

    Running start(String script) {
        return Lab.command(name() + "$ " + script, "as", "" + number, "bash", "-c", script);
    }

    Result run(String script) {
        return start(script).finish();
    }

    /** Its stdout, after it has succeeded. */
    String ok(String script) {
        return run("set -eo pipefail; " + script).succeeded().text();
    }

    String root(String script) {
        return Lab.command(name() + "# " + script, "on", "" + number, "bash", "-ec", script)
                .finish()
                .succeeded()
                .text();
    }

    /** {@code verb} is one of the lab's that takes a host. */
    void control(String verb, String... arguments) {
        Lab.command(
                        verb + " " + name(),
                        verb,
                        Stream.concat(Stream.of("" + number), Stream.of(arguments))
                                .toArray(String[]::new))
                .finish()
                .succeeded();
    }

    List<JsonNode> json(String script) {
        return parse(ok(script));
    }

    static List<JsonNode> parse(String json) {
        try {
            return new ObjectMapper().readTree(json).valueStream().toList();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    List<JsonNode> nodes() {
        return json("potluck nodes --json");
    }

    List<String> nodeNames() {
        return nodes().stream().map(node -> node.get("name").asText()).toList();
    }

    JsonNode node(String name) {
        return nodes().stream()
                .filter(node -> node.get("name").asText().equals(name))
                .findFirst()
                .orElseThrow();
    }

    JsonNode lastJob() {
        List<JsonNode> jobs = json("potluck jobs --all --json");
        return jobs.get(jobs.size() - 1);
    }

    /** Each of its nodes, with how that got the files. */
    List<String> filesOfLastJob() {
        return lastJob()
                .get("nodes")
                .valueStream()
                .map(node -> node.get("name").asText() + " " + node.get("files").asText())
                .toList();
    }

    void write(String file, String content) {
        ok("echo " + Base64.getEncoder().encodeToString(content.getBytes(UTF_8)) + " | base64 -d >" + file);
    }

    /** The process id of this user's agent, which it writes in its lock. */
    String agent() {
        return ok("cat /tmp/potluck-$UID/*/lock");
    }

    /** All that runs here but the host's init, agents with their mounts of software, and this look itself. */
    List<String> strays() {
        return root("exec ps -eo stat=,args=")
                .lines()
                .filter(
                        line -> !line.matches(
                                "Z.*|\\S+ +(perl -e .*|ps -eo .*|.*potluck.agent.AgentMain|\\S+ mount \\S+ \\S+/mounts/software ro \\S+)"))
                .toList();
    }

    /** Makes a directory of the system this host's own, to change freely. */
    void overlay(String directory) {
        root(
                "d=$(mktemp -d /run/overlay.XXXX); mkdir $d/upper $d/work; mount -t overlay overlay -o lowerdir=%1$s,upperdir=$d/upper,workdir=$d/work %1$s"
                        .formatted(directory));
    }

    /** Leaves no file of any MPI to be seen here. */
    void removeMpi() {
        overlay("/usr");
        root("""
                for mpi in /opt/potluck-test/{intel,m32,mpich5,mvapich,openmpi5,python} /etc/openmpi; do [ ! -d $mpi ] || mount -t tmpfs tmpfs $mpi; done
                cd /usr/lib/x86_64-linux-gnu
                rm -rf openmpi pmix2 ucx mpich libmpi* libopen-* libmca_* libpmix* libuc[mpst]* libhwloc* libevent* libfabric* libgfortran*
                rm -rf /usr/share/{openmpi,pmix} /usr/bin/{mpi*,orte*,ompi*,hydra*,cc,gcc*} /usr/lib/python3/dist-packages/mpi4py*
                """);
    }

    /** Leaves no MPI, compiler, debugger, make or Python to be seen here. */
    void removeToolchain() {
        removeMpi();
        root(
                "cd /usr/bin; rm -rf *g++* *gcc* *gfortran* c++ f77 f95 clang* as ld *addr2line *readelf make gdb python* /usr/lib/gcc /usr/include /usr/lib/python3* /usr/local/bin/python*");
        run("command -v cc mpicc make python3 addr2line").exited(1);
    }

    /** For an agent that starts after this. */
    void removeFuse() {
        root("umount /dev/fuse; mknod -m 600 /dev/net/closed c 10 229; mount --bind /dev/net/closed /dev/fuse");
    }

    /** Leaves neither Java nor the kit's potluck and programs to be seen here. */
    void removeJavaAndPotluck() {
        root(
                "for tree in /usr/lib/jvm /opt/potluck-test/java25 /srv/lab; do [ ! -d $tree ] || mount -t tmpfs tmpfs $tree; done");
        run("command -v java || command -v potluck").exited(1);
    }

    /** Holds what leaves {@code device} to a rate such as 100mbit. */
    void limitRate(String device, String rate) {
        root("tc qdisc replace dev %s root tbf rate %s burst 64kb latency 50ms".formatted(device, rate));
    }

    /** Drops what comes in, except replies and what the nftables rules {@code allowed} accept. */
    void firewall(String allowed) {
        root("nft 'add table inet wall; add chain inet wall in { type filter hook input priority 0; policy drop; };"
                + " add rule inet wall in iif lo accept; add rule inet wall in ct state established accept; add rule inet wall in "
                + allowed + " accept'");
    }

    /** Leaves of this machine's software little more than its libraries, its commands and {@code kept}, so that it is quickly read. */
    void slimDown(String kept) {
        root("""
   for tree in /opt /usr/{include,local,libexec,lib32,libx32} /usr/share/*/ /usr/lib/*/ /usr/lib/*-linux-gnu/dri; do
     case ${tree%%/} in */*-linux-gnu | */jvm | */locale | */openmpi | */pmix | */java | %s) ;;
       *) [ ! -d $tree ] || [ -L ${tree%%/} ] || [ $(find $tree | head -100 | wc -l) -lt 30 ] || mount -t tmpfs -o mode=755 tmpfs $tree ;;
     esac
   done
   """.formatted(kept));
    }
}
