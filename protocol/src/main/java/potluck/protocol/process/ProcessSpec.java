package potluck.protocol.process;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A process to start on this machine, with everything decided. Its strings are {@link potluck.core.RawText}, so they
 * stand for any bytes but zero.
 *
 * @param arguments the first is also the program, which is looked up in the final {@code PATH} if it has no slash
 * @param environment applied in order to what the process inherits: for a rank, the launcher's; otherwise nothing
 * @param umask negative to leave it as it is
 * @param niceness how much lower its priority is
 * @param lowersSession whether its session's share of the processors is lowered too
 * @param processors those that it may run on; none means all
 * @param controlGroup the directory of a control group to enter
 * @param mounts the directory in {@code /proc} of a process whose user and mount namespaces it is to enter
 * @param network the same for a network, in the same user namespace
 * @param hostname a name to show it in place of the machine's, if the kernel allows that
 * @param uid a user number to show it in place of its own, if the kernel allows that; negative for none
 * @param confinement set if the process is bubblewrap, making a sandbox for another
 */
public record ProcessSpec(
        List<String> arguments,
        List<Variable> environment,
        String directory,
        int umask,
        List<Limit> limits,
        int niceness,
        boolean lowersSession,
        List<Integer> processors,
        @Nullable String controlGroup,
        @Nullable String mounts,
        @Nullable String network,
        @Nullable String hostname,
        int uid,
        @Nullable Confinement confinement) {

    /**
     * What bubblewrap gets besides its arguments, which anyone on the machine can read.
     *
     * @param inner the process inside, readable from {@link #INNER_DESCRIPTOR}
     * @param filter a system-call filter, readable from {@link #FILTER_DESCRIPTOR} unless it is empty
     * @param scopesSockets whether abstract Unix sockets that were made outside are out of reach
     * @param keepsTerminal whether Ctrl-C reaches the process inside, which alone decides what comes of it
     */
    public record Confinement(
            ProcessSpec inner, List<FilterInstruction> filter, boolean scopesSockets, boolean keepsTerminal) {
        public static final int INNER_DESCRIPTOR = 3;
        public static final int FILTER_DESCRIPTOR = 4;
    }

    /** One of classic BPF. A jump skips {@code ifTrue} or {@code ifFalse} instructions. */
    public record FilterInstruction(int code, int ifTrue, int ifFalse, int operand) {}

    /** One change to an environment. */
    public record Variable(Edit edit, String name, String value) {
        public static Variable set(String name, String value) {
            return new Variable(Edit.SET, name, value);
        }

        /** {@code others}, and those that have every program load {@code library}, after which AddressSanitizer would refuse to start. */
        public static List<Variable> preloading(String library, Variable... others) {
            return Stream.concat(
                            Stream.of(others),
                            Stream.of(
                                    new Variable(Edit.APPEND, "LD_PRELOAD", library),
                                    new Variable(Edit.PREPEND, "ASAN_OPTIONS", "verify_asan_link_order=0")))
                    .toList();
        }
    }

    public enum Edit {
        SET,
        /** Sets it only if it is not set. */
        DEFAULT,
        UNSET,
        /** Puts the value first in a list that colons divide. */
        PREPEND,
        APPEND,
        /** Sets it to the number of the rank, less the value. */
        RANK
    }

    /** The value is cut to the hard limit that there is. With {@code hard}, that is lowered to it as well. */
    public record Limit(Resource resource, long value, boolean hard) {
        public static final long UNLIMITED = Long.MAX_VALUE;
    }

    public enum Resource {
        STACK_BYTES,
        OPEN_FILES,
        PROCESSES,
        CORE_BYTES
    }

    /** In the root directory, with nothing else changed. */
    public static Builder of(List<String> arguments) {
        return new Builder(arguments);
    }

    public Builder toBuilder() {
        return of(arguments)
                .environment(environment)
                .directory(directory)
                .umask(umask)
                .limits(limits)
                .niceness(niceness)
                .lowersSession(lowersSession)
                .processors(processors)
                .controlGroup(controlGroup)
                .mounts(mounts)
                .network(network)
                .hostname(hostname)
                .uid(uid)
                .confinement(confinement);
    }

    public static final class Builder {
        private final List<String> arguments;
        private final List<Variable> environment = new ArrayList<>();
        private final List<Limit> limits = new ArrayList<>();
        private String directory = "/";
        private int umask = -1;
        private int uid = -1;
        private int niceness;
        private boolean lowersSession;
        private List<Integer> processors = List.of();
        private @Nullable String controlGroup;
        private @Nullable String mounts;
        private @Nullable String network;
        private @Nullable String hostname;
        private @Nullable Confinement confinement;

        private Builder(List<String> arguments) {
            this.arguments = List.copyOf(arguments);
        }

        public Builder environment(List<Variable> more) {
            environment.addAll(more);
            return this;
        }

        /** Sets each. */
        public Builder variables(Map<String, String> values) {
            values.forEach((name, value) -> environment.add(Variable.set(name, value)));
            return this;
        }

        public Builder limits(List<Limit> more) {
            limits.addAll(more);
            return this;
        }

        public Builder directory(String value) {
            directory = value;
            return this;
        }

        public Builder umask(int value) {
            umask = value;
            return this;
        }

        public Builder niceness(int value) {
            niceness = value;
            return this;
        }

        public Builder lowersSession(boolean value) {
            lowersSession = value;
            return this;
        }

        public Builder processors(List<Integer> value) {
            processors = List.copyOf(value);
            return this;
        }

        public Builder controlGroup(@Nullable String value) {
            controlGroup = value;
            return this;
        }

        public Builder mounts(@Nullable String value) {
            mounts = value;
            return this;
        }

        public Builder network(@Nullable String value) {
            network = value;
            return this;
        }

        public Builder hostname(@Nullable String value) {
            hostname = value;
            return this;
        }

        public Builder uid(int value) {
            uid = value;
            return this;
        }

        public Builder confinement(@Nullable Confinement value) {
            confinement = value;
            return this;
        }

        public ProcessSpec build() {
            return new ProcessSpec(
                    arguments,
                    List.copyOf(environment),
                    directory,
                    umask,
                    List.copyOf(limits),
                    niceness,
                    lowersSession,
                    processors,
                    controlGroup,
                    mounts,
                    network,
                    hostname,
                    uid,
                    confinement);
        }
    }
}
