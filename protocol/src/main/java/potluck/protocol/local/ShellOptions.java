package potluck.protocol.local;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The arguments of {@code potluck shell}, which the agent parses. */
@Command(
        name = "shell",
        sortOptions = false,
        customSynopsis = "potluck shell [--image NAME|PATH] [--] [COMMAND...]",
        description = {
            "Run a shell or COMMAND here, with the software that the pool offers.",
            "It has this directory, and none of your other files. It takes no slot.",
            "In it, mpirun and potluck run start jobs on the pool."
        },
        footerHeading = "%nExamples:%n",
        footer = {"  potluck shell", "  potluck shell mpicc -o pi pi.c"})
public final class ShellOptions {
    @Option(
            names = "--image",
            paramLabel = "NAME|PATH",
            description = "Another offer than the newest, or an image of your own.")
    public @Nullable String image;

    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            description = "Show this help.")
    public boolean help;

    @Parameters(paramLabel = "COMMAND", hidden = true)
    public List<String> command = new ArrayList<>();
}
