package potluck.packaging;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import picocli.AutoComplete;
import picocli.CommandLine;
import picocli.codegen.docgen.manpage.ManPageGenerator;
import potluck.agent.api.RunOptions;
import potluck.submit.Potluck;

/** Writes the commands' manual pages, as AsciiDoc, and their completion for bash, from their own help. */
public final class Manuals {
    private Manuals() {}

    /** Takes the directory to write to. */
    public static void main(String[] arguments) throws IOException {
        Path directory = Files.createDirectories(Path.of(arguments[0]));
        CommandLine potluck = Potluck.parser();
        int status = ManPageGenerator.generateManPage(
                directory.toFile(), null, new boolean[0], false, potluck.getCommandSpec());
        if (status != 0) throw new IOException("cannot write the manual pages: status " + status);
        Files.writeString(directory.resolve("potluck.bash"), AutoComplete.bash("potluck", potluck));
        Files.writeString(
                directory.resolve("mpi_submit.bash"),
                AutoComplete.bash("mpi_submit", RunOptions.parser(new RunOptions())));
    }
}
