package potluck.protocol.local;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.ProtocolException;
import java.net.URI;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import potluck.core.RawText;
import potluck.core.Text;
import potluck.protocol.Frame;
import potluck.protocol.FrameStream;
import potluck.protocol.process.ProcessSpec;

/**
 * One call of a command that starts a job or a step: what a local program would have inherited. Its strings are {@link RawText}.
 *
 * @param stackBytes the soft limit, or {@link ProcessSpec.Limit#UNLIMITED}
 * @param coreBytes likewise
 * @param stderr null unless that is a terminal
 * @param pipedInput whether stdin is none
 */
public record Invocation(
        Verb verb,
        List<String> arguments,
        Path directory,
        Map<String, String> environment,
        int umask,
        long stackBytes,
        long coreBytes,
        @Nullable TerminalStyle stderr,
        boolean pipedInput) {

    /** The command, or the program of another system that it stands in for. */
    public enum Verb {
        RUN,
        ALLOC,
        BATCH,
        MPIEXEC,
        SBATCH,
        SALLOC,
        SRUN,
        SQUEUE,
        SACCT,
        SCANCEL,
        SINFO,
        SCONTROL,
        SHELL,
        NODES,
        JOBS,
        WHY;

        public boolean onlyShows() {
            return this == NODES || this == JOBS || this == WHY;
        }

        public boolean isSlurms() {
            return compareTo(SBATCH) >= 0 && compareTo(SCONTROL) <= 0;
        }

        /** Whether it is one of Slurm's that starts neither a job nor a step. */
        public boolean isSlurmQuery() {
            return isSlurms() && compareTo(SQUEUE) >= 0;
        }

        public boolean takesScript() {
            return this == BATCH || this == SBATCH;
        }

        /** Whether its job holds slots for steps. */
        public boolean holdsSlots() {
            return takesScript() || this == ALLOC || this == SALLOC;
        }

        public String word() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    // The native client sends a frame of one of these kinds for each value, and numbers as text.
    static final char VERB = 'v';
    static final char DIRECTORY = 'd';
    static final char ARGUMENT = 'a';
    static final char VARIABLE = 'e';
    static final char OCTAL_UMASK = 'm';
    static final char STACK_BYTES = 's';
    static final char CORE_BYTES = 'c';
    static final char TERMINAL = 't';
    static final char PIPED_INPUT = 'i';

    /** Whether stderr is one. */
    public boolean terminal() {
        return stderr != null;
    }

    /** As a shell would take it again. */
    public String asTyped() {
        return (verb.isSlurms() ? "potluck slurm " : "potluck ") + verb.word() + " " + Text.shellWords(arguments);
    }

    public Invocation as(Verb otherVerb, List<String> otherArguments) {
        return new Invocation(
                otherVerb, otherArguments, directory, environment, umask, stackBytes, coreBytes, stderr, pipedInput);
    }

    /** For a command whose questions nobody may answer. */
    public Invocation withoutTerminal(List<String> otherArguments, Map<String, String> otherEnvironment) {
        return new Invocation(
                verb, otherArguments, directory, otherEnvironment, umask, stackBytes, coreBytes, null, pipedInput);
    }

    public Invocation in(Path otherDirectory, Map<String, String> otherEnvironment) {
        return new Invocation(
                verb, arguments, otherDirectory, otherEnvironment, umask, stackBytes, coreBytes, stderr, pipedInput);
    }

    public static Invocation parse(byte[] sent) throws IOException {
        ByteArrayInputStream bytes = new ByteArrayInputStream(sent);
        FrameStream parts = new FrameStream(bytes, OutputStream.nullOutputStream());
        List<String> arguments = new ArrayList<>();
        Map<String, String> environment = new LinkedHashMap<>();
        Map<Character, String> others = new LinkedHashMap<>();
        while (bytes.available() > 0) {
            Frame part = parts.read();
            String text = RawText.decode(part.payload(), 0, part.payload().length);
            int equals = text.indexOf('=');
            if (text.indexOf('\0') >= 0) throw new ProtocolException("a zero byte in an invocation");
            if (part.kind() == ARGUMENT) arguments.add(text);
            else if (part.kind() != VARIABLE) others.put(part.kind(), text);
            else if (equals > 0) environment.put(text.substring(0, equals), text.substring(equals + 1));
        }
        try {
            return new Invocation(
                    Verb.valueOf(others.getOrDefault(VERB, "run").toUpperCase(Locale.ROOT)),
                    List.copyOf(arguments),
                    absolutePath(others.getOrDefault(DIRECTORY, "")),
                    environment,
                    Integer.parseInt(others.getOrDefault(OCTAL_UMASK, ""), 8) & 0777,
                    limit(others.getOrDefault(STACK_BYTES, Long.toUnsignedString(-1))),
                    limit(others.getOrDefault(CORE_BYTES, "0")),
                    others.containsKey(TERMINAL)
                            ? TerminalStyle.ofTerminal(environment, Integer.parseUnsignedInt(others.get(TERMINAL)))
                            : null,
                    others.containsKey(PIPED_INPUT));
        } catch (IllegalArgumentException e) {
            throw new ProtocolException("a garbled invocation: " + e.getMessage());
        }
    }

    private static long limit(String text) {
        long bytes = Long.parseUnsignedLong(text);
        return bytes < 0 ? ProcessSpec.Limit.UNLIMITED : bytes;
    }

    /** Only a URI can give a path bytes that are not UTF-8. */
    private static Path absolutePath(String text) {
        if (!text.startsWith("/")) throw new IllegalArgumentException("its directory is not absolute");
        return Path.of(
                URI.create("file:///" + HexFormat.of().withPrefix("%").formatHex(RawText.encode(text.substring(1)))));
    }
}
