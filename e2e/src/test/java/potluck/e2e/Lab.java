package potluck.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.awaitility.core.ThrowingRunnable;

/**
 * Test hosts in network namespaces, one set at a time. The kit that {@code scripts/test} builds, with potluck's
 * installation and the test programs, is at /srv/lab on each.
 */
final class Lab implements AutoCloseable {
    /** Options for a node that works in copies, beside others that mount the workspace. */
    static final String LIKE_A_RECRUIT = "--no-sandbox --tag slurm";

    static final String NAME = "h";
    static final String SLURM_DISK = "/srv/lab/slurm-disk";
    static final boolean FULL = Boolean.getBoolean("potluck.full");
    static final Path CHECKOUT = Path.of("..").toAbsolutePath().normalize();

    /** Debian's two. */
    static final List<String> MPIS = List.of("mpich", "openmpi");

    /** Those two, and as "orted" the {@code act} of Open MPI that needs its launcher. The plain one is served PMI. */
    static final List<String> ACTS = List.of("mpich", "openmpi", "orted");

    /** Those from conda-forge, where it is to be had. */
    static final List<String> CONDA_MPIS = Stream.of("mpich5", "openmpi5", "mvapich", "intel")
            .filter(List.of(System.getProperty("potluck.mpis", "").split(" "))::contains)
            .toList();

    static final String KIT =
            Objects.requireNonNull(System.getProperty("potluck.kit"), "run these tests with scripts/test");

    final List<Host> hosts;
    private String invite = "";

    private Lab(int size) {
        hosts = IntStream.rangeClosed(1, size).mapToObj(Host::new).toList();
    }

    static Lab up(int size) {
        command("down", "down").finish().succeeded();
        command("up", "up", "" + size).finish().succeeded();
        return new Lab(size);
    }

    /** Hosts that are all in one pool, with one slot each. */
    static Lab pool(int size) {
        return up(size).form("--slots 1");
    }

    static Running command(String description, String verb, String... arguments) {
        Stream<String> start = Stream.of(
                "env", "LAB_SHARE=" + KIT, CHECKOUT.resolve("scripts/lab").toString(), verb, NAME);
        return new Running(
                description, Stream.concat(start, Stream.of(arguments)).toList());
    }

    /** Starts a real batch system, whose workers have {@code cores} each. Its submit host is the first. */
    Lab with(String system, int cores) {
        List<String> words = List.of(
                CHECKOUT.resolve("scripts/lab-daemons").toString(), NAME, system, "" + hosts.size(), "" + cores);
        new Running(system, words).finish().succeeded();
        return this;
    }

    Host host(int number) {
        return hosts.get(number - 1);
    }

    Lab form(String options) {
        return form(options, hosts.size());
    }

    /** The first host creates a pool, and those up to {@code last} join it. */
    Lab form(String options, int last) {
        create(options);
        for (Host host : hosts.subList(1, last)) join(host, options);
        awaitPool(last, hosts.subList(0, last));
        return this;
    }

    /** Host 1 lends nothing, and each of the others two slots. */
    Lab formAroundLaptop() {
        create("--slots 0");
        for (Host worker : hosts.subList(1, hosts.size()))
            join(worker, "--slots 2").succeeded();
        awaitPool(hosts.size(), List.of(host(1)));
        return this;
    }

    /** Three hosts of two slots, which are both a pool and a Slurm cluster. */
    static Lab besideSlurm() {
        Lab lab = up(3).with("slurm_by_core", 2).form("--slots 2");
        lab.host(1).root("install -d -m 777 " + SLURM_DISK);
        return lab;
    }

    void create(String options) {
        host(1).ok("potluck create physics " + options);
        invite = host(1).ok("potluck invite");
    }

    String invite() {
        return invite;
    }

    Result join(Host host, String options) {
        return host.run("potluck join " + invite + " " + options).succeeded();
    }

    static void awaitPool(int size, List<Host> members) {
        eventually(
                30,
                () -> members.forEach(host -> assertThat(host.nodeNames())
                        .as("the pool of %s", host.name())
                        .hasSize(size)));
    }

    /** No process of any job is left on {@code members}, and the first of them sees all their slots free. */
    static void assertIdle(int seconds, List<Host> members) {
        eventually(
                seconds,
                () -> members.forEach(host -> assertThat(host.strays())
                        .as("processes on %s", host.name())
                        .isEmpty()));
        // A node that has just vanished may still be listed, and `nodes` waits for its answer.
        List<String> names = members.stream().map(Host::name).toList();
        eventually(
                seconds + 2,
                () -> assertThat(members.get(0).nodes())
                        .filteredOn(node -> names.contains(node.get("name").asText()))
                        .hasSameSizeAs(names)
                        .allSatisfy(node -> assertThat(node.get("free"))
                                .as("free slots of %s", node)
                                .isEqualTo(node.get("slots"))));
    }

    void assertIdle() {
        assertIdle(3, hosts);
    }

    /** Runs an all-to-all exchange with one rank on each of {@code expected}. */
    static Result talk(Host from, String mpi, String options, List<Host> expected) {
        Result result = from.run("potluck run --time 60s --wait 60s -n %d %s /srv/lab/act.%s"
                        .formatted(expected.size(), options, mpi))
                .succeeded();
        assertThat(nodesIn(result))
                .as("%s", result)
                .containsExactlyInAnyOrderElementsOf(
                        expected.stream().map(Host::name).toList());
        return result;
    }

    /** The node of each rank that {@code act} reported. */
    static List<String> nodesIn(Result result) {
        return result.lines().stream()
                .map(line -> line.replaceFirst("rank \\d+ of \\d+ on (\\S+), \\d+-bit", "$1"))
                .toList();
    }

    static void eventually(int seconds, ThrowingRunnable assertion) {
        await().pollInSameThread()
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(150))
                .atMost(Duration.ofSeconds(seconds))
                .untilAsserted(assertion);
    }

    /** A bug that an agent survived fails the test too. */
    @Override
    public void close() {
        String errors = new Running(
                        "errors",
                        List.of("bash", "-c", "grep -rs -A12 ' SEVERE ' --include=agent.log /var/tmp/lab-" + NAME))
                .finish()
                .out();
        command("down", "down").finish().succeeded();
        assertThat(errors).as("errors in the agents' logs").isEmpty();
    }

    static List<String> allMpis() {
        return Stream.concat(MPIS.stream(), CONDA_MPIS.stream()).toList();
    }

    static List<String> allActs() {
        return Stream.concat(ACTS.stream(), CONDA_MPIS.stream()).toList();
    }
}
