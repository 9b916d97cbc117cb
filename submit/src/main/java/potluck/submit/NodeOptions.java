package potluck.submit;

import java.nio.file.Path;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;
import potluck.protocol.local.RunOptions;
import potluck.protocol.local.Tenure;

/** The options of {@code create}, {@code join} and {@code start}. The agent checks and remembers them. */
final class NodeOptions {
    private final Map<String, List<String>> given = new LinkedHashMap<>();

    @Option(names = "--foreground", order = 90, description = "Run the agent in this process, until it is stopped.")
    boolean foreground;

    // These three are for the script of a recruit.
    @Option(names = "--idle-limit", hidden = true, converter = RunOptions.DurationConverter.class)
    Duration idleLimit = Duration.ZERO;

    @Option(names = "--lifetime", hidden = true, converter = RunOptions.DurationConverter.class)
    Duration lifetime = Duration.ZERO;

    @Option(names = "--needs-owner", hidden = true)
    boolean needsOwner;

    Tenure tenure() {
        return new Tenure(idleLimit.toMillis(), lifetime.toMillis(), needsOwner, 0);
    }

    Map<String, List<String>> given() {
        return given;
    }

    // Picocli also calls each of these with null, or an empty list, before it parses.
    private void put(String key, @Nullable String value) {
        if (value != null) given.put(key, List.of(value));
    }

    private void putAll(String key, @Nullable List<String> values) {
        if (values != null && !values.isEmpty()) given.put(key, List.copyOf(values));
    }

    @Option(
            names = "--slots",
            order = 1,
            paramLabel = "N",
            description = "Ranks that may run here; 0 only submits (default: the physical cores).")
    void slots(@Nullable String value) {
        put("slots", value);
    }

    @Option(names = "--name", order = 2, paramLabel = "NAME", description = "This node's name (default: the hostname).")
    void name(@Nullable String value) {
        put("name", value);
    }

    @Option(
            names = "--listen",
            order = 3,
            paramLabel = "NET",
            description = "The network for agents' traffic: an address, CIDR block, 192.168.0.* or interface.")
    void listen(@Nullable String value) {
        put("listen", value);
    }

    @Option(
            names = "--port",
            order = 4,
            paramLabel = "P",
            description = "The agent's TCP port (default: 7800 or the next free).")
    void port(@Nullable String value) {
        put("port", value);
    }

    @Option(
            names = "--mpi-network",
            order = 5,
            paramLabel = "NET",
            description = "The network for ranks' traffic (default: the fastest that works).")
    void mpiNetwork(@Nullable String value) {
        put("mpi-network", value);
    }

    @Option(names = "--ports", order = 6, paramLabel = "LO-HI", description = "The only ports that jobs may listen on.")
    void ports(@Nullable String value) {
        put("ports", value);
    }

    @Option(
            names = "--peer",
            order = 7,
            paramLabel = "HOST[:PORT]",
            description = "An address at which to look for the pool; repeatable.")
    void peers(@Nullable List<String> values) {
        putAll("peer", values);
    }

    @Option(names = "--share", order = 8, paramLabel = "DIR", description = "A directory that other nodes mount too.")
    void share(@Nullable String value) {
        put(
                "share",
                value == null || value.isEmpty()
                        ? value
                        : Path.of(value).toAbsolutePath().normalize().toString());
    }

    @Option(names = "--tag", order = 9, paramLabel = "TAG", description = "A label that jobs can ask for; repeatable.")
    void tags(@Nullable List<String> values) {
        putAll("tag", values);
    }

    @Option(
            names = "--when",
            order = 10,
            paramLabel = "WHEN",
            description = "When to take jobs: always (the default), idle, or HH:MM-HH:MM.")
    void when(@Nullable String value) {
        put("when", value);
    }

    @Option(
            names = "--memory",
            order = 11,
            paramLabel = "SIZE",
            description = "Memory for other people's jobs, such as 4G (default: three quarters).")
    void memory(@Nullable String value) {
        put("memory", value);
    }

    @Option(
            names = "--scratch",
            order = 12,
            paramLabel = "SIZE",
            description = "Disk space for each such job (default: 20G).")
    void scratch(@Nullable String value) {
        put("scratch", value);
    }

    @Option(
            names = "--processes",
            order = 13,
            paramLabel = "N",
            description = "Processes for each such job (default: 1024).")
    void processes(@Nullable String value) {
        put("processes", value);
    }

    @Option(
            names = "--cache",
            order = 14,
            paramLabel = "SIZE",
            description = "Disk space for files kept between jobs (default: 10G).")
    void cache(@Nullable String value) {
        put("cache", value);
    }

    @Option(
            names = "--no-sandbox",
            order = 15,
            description = "Let other people's jobs run as you, with your files. Needed where no sandbox can be made.")
    void noSandbox(boolean wanted) {
        if (wanted) put("sandbox", "false");
    }

    @Option(names = "--sandbox", order = 16, description = "Undo --no-sandbox.")
    void sandbox(boolean wanted) {
        if (wanted) put("sandbox", "true");
    }

    @Option(
            names = "--advertise",
            order = 17,
            paramLabel = "HOST[:PORT]",
            description = "Where others can dial this node, such as a forwarded port or a DNS name; repeatable.")
    void advertise(@Nullable List<String> values) {
        putAll("advertise", values);
    }

    @Option(
            names = "--no-relay",
            order = 18,
            description = "Carry no traffic between members that cannot reach each other.")
    void noRelay(boolean wanted) {
        if (wanted) put("relay", "false");
    }

    @Option(names = "--relay", order = 19, description = "Undo --no-relay.")
    void relay(boolean wanted) {
        if (wanted) put("relay", "true");
    }

    @Option(
            names = "--guest-network",
            order = 20,
            paramLabel = "host|none",
            description = "With none, other people's jobs reach only their own ranks (default: host).")
    void guestNetwork(@Nullable String value) {
        put("guest-network", value);
    }

    @Option(
            names = "--gpus",
            order = 11,
            paramLabel = "all|none|LIST",
            description = "The GPUs that other people's jobs may use, such as 0,2 (default: none).")
    void gpus(@Nullable String value) {
        put("gpus", value);
    }

    @Option(
            names = "--take-jobs",
            order = 21,
            description = "Let other members hand their jobs to this node, which should then stay on.")
    void takeJobs(boolean wanted) {
        if (wanted) put("take-jobs", "true");
    }

    @Option(names = "--no-take-jobs", order = 22, description = "Undo --take-jobs.")
    void noTakeJobs(boolean wanted) {
        if (wanted) put("take-jobs", "false");
    }
}
