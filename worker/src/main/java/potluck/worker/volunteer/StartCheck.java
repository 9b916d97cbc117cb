package potluck.worker.volunteer;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import potluck.node.process.NativeProgram;
import potluck.node.process.Sandbox;
import potluck.platform.host.Commands;

/** Finds out whether a running agent can still start a job's processes. */
final class StartCheck {
    private static final String REMEDY = "; run `potluck stop` and `potluck start`";

    private final Path javaHome;
    private final Path harmlessProgram;
    private final Path nativeProgram;
    private final boolean needsProfile;
    private final Map<String, Object> nativeAtStart;

    StartCheck(Path javaHome, Path harmlessProgram, Path nativeProgram, boolean needsProfile) {
        this.javaHome = javaHome;
        this.harmlessProgram = harmlessProgram;
        this.nativeProgram = nativeProgram;
        this.needsProfile = needsProfile;
        nativeAtStart = identityOf(nativeProgram);
    }

    static StartCheck ofThisAgent() {
        return new StartCheck(
                Path.of(System.getProperty("java.home")),
                Commands.find("true").orElse(Path.of("/bin/true")),
                NativeProgram.installedFile(),
                Sandbox.needsAppArmorProfile());
    }

    /** Why it cannot, and what to do. */
    Optional<String> problem() {
        // A JVM loads some of its own libraries only when it first needs them.
        if (!Files.exists(javaHome.resolve("bin/java")))
            return Optional.of("the Java that its agent runs on was removed from " + javaHome + REMEDY);
        // The agent goes on with a copy of its native program, and the profile names only the installed one.
        if (needsProfile && !identityOf(nativeProgram).equals(nativeAtStart))
            return Optional.of("potluck was upgraded, and AppArmor lets only the new one make a sandbox" + REMEDY);
        Commands.Result trial = Commands.run(harmlessProgram.toString());
        return trial.succeeded()
                ? Optional.empty()
                : Optional.of("its agent cannot start processes (" + trial.output() + ")" + REMEDY);
    }

    private static Map<String, Object> identityOf(Path file) {
        try {
            return Files.readAttributes(file, "unix:dev,ino");
        } catch (IOException e) {
            return Map.of();
        }
    }
}
