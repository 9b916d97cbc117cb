package potluck.protocol.local;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.ProtocolException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import potluck.core.RawText;
import potluck.protocol.FrameStream;

/**
 * One call of {@code potluck run}: what a local program would have inherited.
 *
 * @param stackLimit in the form that {@code ulimit -s} takes
 * @param terminal whether stderr is a terminal
 */
public record Invocation(
        List<String> arguments,
        Path directory,
        Map<String, String> environment,
        String umask,
        String stackLimit,
        boolean terminal) {

    /**
     * Describes this process, whose last {@code argumentCount} arguments are those of {@code run}. It only
     * copies what the kernel says, so that the command starts quickly and no byte is changed on the way.
     */
    public static byte[] capture(int argumentCount) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        FrameStream parts = new FrameStream(InputStream.nullInputStream(), bytes);
        parts.write('n', Integer.toString(argumentCount));
        parts.write('d', Files.readSymbolicLink(Path.of("/proc/self/cwd")).toString());
        parts.write('t', isTerminal(2) ? "yes" : "no");
        for (String name : new String[] {"cmdline", "environ", "status", "limits"}) {
            try (InputStream in = new FileInputStream("/proc/self/" + name)) {
                parts.write('f', in.readNBytes(FrameStream.MAX_PAYLOAD));
            }
        }
        return bytes.toByteArray();
    }

    public Invocation withoutTerminal() {
        return new Invocation(arguments, directory, environment, umask, stackLimit, false);
    }

    public static boolean isTerminal(int descriptor) {
        try {
            String target = Files.readSymbolicLink(Path.of("/proc/self/fd/" + descriptor))
                    .toString();
            return target.startsWith("/dev/pts/") || target.startsWith("/dev/tty");
        } catch (IOException e) {
            return false;
        }
    }

    /** Reads what {@link #capture} wrote. */
    public static Invocation parse(byte[] captured) throws IOException {
        FrameStream parts = new FrameStream(new ByteArrayInputStream(captured), OutputStream.nullOutputStream());
        try {
            int count = Integer.parseInt(parts.read().text());
            Path directory = Path.of(parts.read().text());
            boolean terminal = parts.read().text().equals("yes");
            List<String> words = RawText.words(parts.read().payload());
            if (count < 0 || count > words.size() || !directory.isAbsolute())
                throw new ProtocolException("a garbled invocation");
            Map<String, String> environment =
                    environment(RawText.words(parts.read().payload()));
            String umask = find("Umask:\\s*([0-7]+)", parts.read().text(), "022");
            String stackBytes =
                    find("Max stack size\\s+(\\d{1,18})\\s", parts.read().text(), "");
            String stack = stackBytes.isEmpty() ? "unlimited" : Long.toString(Long.parseLong(stackBytes) / 1024);
            return new Invocation(
                    List.copyOf(words.subList(words.size() - count, words.size())),
                    directory,
                    environment,
                    umask,
                    stack,
                    terminal);
        } catch (IllegalArgumentException e) {
            throw new ProtocolException("a garbled invocation: " + e.getMessage());
        }
    }

    private static Map<String, String> environment(List<String> assignments) {
        Map<String, String> environment = new LinkedHashMap<>();
        for (String assignment : assignments) {
            int equals = assignment.indexOf('=');
            if (equals > 0) environment.put(assignment.substring(0, equals), assignment.substring(equals + 1));
        }
        // The launcher script runs the JVM under UTF-8, and sets the user's own choice aside.
        String own = environment.remove("POTLUCK_CALLER_LC_ALL");
        if (own != null) environment.compute("LC_ALL", (name, forced) -> own.isEmpty() ? null : own);
        return environment;
    }

    private static String find(String pattern, String text, String fallback) {
        Matcher matcher = Pattern.compile(pattern).matcher(text);
        return matcher.find() ? matcher.group(1) : fallback;
    }
}
