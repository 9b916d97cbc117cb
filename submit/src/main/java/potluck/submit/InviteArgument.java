package potluck.submit;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Parameters;

/** An invite, from the command line, stdin or the environment. */
final class InviteArgument {
    private static final int MAX_BYTES = 1 << 16;

    // An invite that mail has broken into lines arrives as several words.
    @Parameters(
            paramLabel = "INVITE",
            description = "The invite, or - to read it from stdin (default: $POTLUCK_INVITE).")
    List<String> words = new ArrayList<>();

    /** Blank if there is none. */
    String read() throws IOException {
        String invite = words.isEmpty() ? System.getenv().getOrDefault("POTLUCK_INVITE", "") : String.join("", words);
        return invite.equals("-") ? new String(System.in.readNBytes(MAX_BYTES), UTF_8) : invite;
    }
}
