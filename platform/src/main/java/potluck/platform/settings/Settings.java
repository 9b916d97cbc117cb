package potluck.platform.settings;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The node options in force. Every value has been checked. */
public final class Settings {
    public static final int DEFAULT_PORT = 7800;

    private static final long DEFAULT_CACHE_BYTES = 10L << 30;
    private static final long DEFAULT_SCRATCH_BYTES = 20L << 30;
    private static final int DEFAULT_PROCESSES = 1024;

    private final Map<Key, List<String>> values;

    Settings(Map<Key, List<String>> values) {
        this.values = Map.copyOf(values);
    }

    private <T> List<T> all(Key key, Class<T> type) {
        return values.getOrDefault(key, List.of()).stream()
                .map(key::parse)
                .map(type::cast)
                .toList();
    }

    private <T> Optional<T> one(Key key, Class<T> type) {
        return all(key, type).stream().findFirst();
    }

    public Optional<Integer> slots() {
        return one(Key.SLOTS, Integer.class);
    }

    public Optional<String> name() {
        return one(Key.NAME, String.class);
    }

    public Optional<NetworkChoice> listen() {
        return one(Key.LISTEN, NetworkChoice.class);
    }

    public Optional<Integer> port() {
        return one(Key.PORT, Integer.class);
    }

    public Optional<NetworkChoice> mpiNetwork() {
        return one(Key.MPI_NETWORK, NetworkChoice.class);
    }

    public Optional<PortRange> ports() {
        return one(Key.PORTS, PortRange.class);
    }

    public List<PeerAddress> peers() {
        return all(Key.PEER, PeerAddress.class);
    }

    /** {@code port} goes with those that name none. */
    public List<PeerAddress> advertised(int port) {
        return values.getOrDefault(Key.ADVERTISE, List.of()).stream()
                .map(text -> PeerAddress.parse(text, port))
                .toList();
    }

    public boolean relay() {
        return one(Key.RELAY, Boolean.class).orElse(true);
    }

    /** Whether other people's jobs are kept off this machine's networks. */
    public boolean isolatesGuests() {
        return one(Key.GUEST_NETWORK, String.class).equals(Optional.of("none"));
    }

    public Optional<Path> share() {
        return one(Key.SHARE, Path.class);
    }

    public List<String> tags() {
        return all(Key.TAG, String.class);
    }

    public When when() {
        return one(Key.WHEN, When.class).orElse(When.ALWAYS);
    }

    /** What other people's jobs may use together, on a machine that has {@code machineBytes}. */
    public long memory(long machineBytes) {
        return one(Key.MEMORY, Long.class).orElse(machineBytes / 4 * 3);
    }

    /** The numbers of the GPUs that other people's jobs may use. Empty stands for all. */
    public Optional<Set<Integer>> gpus() {
        String choice = one(Key.GPUS, String.class).orElse("none");
        if (choice.equals("all")) return Optional.empty();
        return Optional.of(
                choice.equals("none")
                        ? Set.of()
                        : Stream.of(choice.split(",")).map(Integer::valueOf).collect(Collectors.toSet()));
    }

    public long scratchBytes() {
        return one(Key.SCRATCH, Long.class).orElse(DEFAULT_SCRATCH_BYTES);
    }

    public int processes() {
        return one(Key.PROCESSES, Integer.class).orElse(DEFAULT_PROCESSES);
    }

    public long cacheBytes() {
        return one(Key.CACHE, Long.class).orElse(DEFAULT_CACHE_BYTES);
    }

    public boolean sandbox() {
        return one(Key.SANDBOX, Boolean.class).orElse(true);
    }

    /** Whether this user's jobs that are not live work in copies unless they say otherwise. */
    public boolean copy() {
        return one(Key.COPY, Boolean.class).orElse(false);
    }

    /** Whether this user's jobs are live unless they say otherwise. */
    public boolean live() {
        return one(Key.LIVE, Boolean.class).orElse(false);
    }

    /** Whether other members may hand their jobs to this node. */
    public boolean takesJobs() {
        return one(Key.TAKE_JOBS, Boolean.class).orElse(false);
    }

    /** Those that hold for every agent on this machine that works for other people, by their keys. */
    public Map<String, List<String>> ofMachine() {
        return Stream.of(Key.LISTEN, Key.MPI_NETWORK, Key.PORTS, Key.MEMORY, Key.SCRATCH, Key.PROCESSES, Key.CACHE)
                .filter(values::containsKey)
                .collect(Collectors.toMap(key -> key.word, key -> values.getOrDefault(key, List.of())));
    }
}
