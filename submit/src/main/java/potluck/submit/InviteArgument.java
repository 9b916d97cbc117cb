package potluck.submit;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import picocli.CommandLine.Parameters;
import potluck.core.Failure;
import potluck.mesh.identity.JoinCode;
import potluck.mesh.network.CodeClient;
import potluck.mesh.network.Scope;
import potluck.mesh.network.SystemNetwork;
import potluck.platform.Causes;
import potluck.platform.host.Nic;
import potluck.platform.settings.EditedText;
import potluck.platform.settings.PeerAddress;
import potluck.platform.settings.Settings;
import potluck.platform.settings.SettingsFile;
import potluck.platform.state.Home;
import potluck.platform.time.Scheduler;

/** An invite, from the command line, a file, stdin or the environment, or from the pool in return for a code. */
final class InviteArgument {
    private static final int MAX_BYTES = 1 << 16;
    private static final int AGENTS_OF_THIS_MACHINE = 3;
    private static final int PARTS_OF_CODE = 4;

    // An invite that mail has broken into lines arrives as several words.
    @Parameters(
            paramLabel = "INVITE",
            description = {
                "The invite, a file that has it, or - to read it from stdin (default: $POTLUCK_INVITE).",
                "Or a code, and after it the pool's address if that is on another network."
            })
    List<String> words = new ArrayList<>();

    /** Blank if there is none. {@code options} say which networks a code may be looked for on. */
    String read(Home home, Map<String, List<String>> options) throws IOException, InterruptedException {
        List<String> given = words.isEmpty() ? List.of(System.getenv().getOrDefault("POTLUCK_INVITE", "")) : words;
        String first = given.get(0);
        if (given.equals(List.of("-"))) return EditedText.decode(System.in.readNBytes(MAX_BYTES));
        if (given.size() == 1 && !first.isEmpty() && Files.exists(Path.of(first))) return readFile(Path.of(first));
        // A code may be typed with spaces, and an address has a dot or a colon, or follows a whole code.
        boolean hasHost = given.size() > 1
                && (given.get(given.size() - 1).matches(".*[.:\\d].*")
                        || String.join("-", given).split("[-\\s]+", -1).length > PARTS_OF_CODE);
        Optional<JoinCode> code = JoinCode.parse(String.join("-", given.subList(0, given.size() - (hasHost ? 1 : 0))));
        if (code.isPresent())
            return trade(
                    code.get(), hasHost ? given.subList(given.size() - 1, given.size()) : List.of(), home, options);
        if (given.size() == 1
                && first.matches(".*(/|\\.\\w+$).*")
                && !first.toLowerCase(Locale.ROOT).contains("potluck1")) return readFile(Path.of(first));
        return String.join("", given);
    }

    private static String readFile(Path file) {
        try (InputStream in = Files.newInputStream(file)) {
            String text = EditedText.decode(in.readNBytes(MAX_BYTES));
            if (text.isBlank()) throw new IOException("it is empty");
            return text;
        } catch (IOException e) {
            throw Failure.usage(
                            "cannot read an invite from " + file,
                            Causes.of(e),
                            "name the file that `potluck invite` was saved in")
                    .exception();
        }
    }

    private static String trade(JoinCode code, List<String> hosts, Home home, Map<String, List<String>> options)
            throws InterruptedException {
        SettingsFile file = SettingsFile.read(home.settingsFile());
        file.apply(options);
        Scope scope = new Scope(file.settings());
        List<PeerAddress> named =
                new ArrayList<>(hosts.stream().map(InviteArgument::address).toList());
        named.addAll(file.settings().peers());
        // No beacon is sent on loopback.
        if (scope.loopbackOnly())
            IntStream.range(0, AGENTS_OF_THIS_MACHINE)
                    .forEach(i -> named.add(new PeerAddress(Nic.LOOPBACK.address(), Settings.DEFAULT_PORT + i)));
        try (Scheduler scheduler = Scheduler.ofThisMachine()) {
            return new CodeClient(new SystemNetwork(), scope, scheduler, code)
                    .fetch(named)
                    .encode();
        }
    }

    private static PeerAddress address(String host) {
        try {
            return PeerAddress.parse(host);
        } catch (IllegalArgumentException e) {
            throw Failure.usage(
                            "cannot use the address after the code",
                            Causes.of(e),
                            "type it as it is shown with the code")
                    .exception();
        }
    }
}
