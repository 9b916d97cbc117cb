package potluck.packaging;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.stream.Collectors;
import picocli.AutoComplete;
import picocli.CommandLine;
import picocli.codegen.docgen.manpage.ManPageGenerator;
import potluck.protocol.local.RunOptions;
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
        String pages = potluck.getSubcommands().keySet().stream()
                .map(name -> "*potluck-" + name + "*(1)")
                .collect(Collectors.joining(", "));
        Files.writeString(
                directory.resolve("potluck.adoc"),
                "\n== See also\n\n" + pages + "\n\nThe manual is in /usr/share/doc/potluck.\n",
                StandardOpenOption.APPEND);
        writeCompletion(directory, "potluck", potluck);
        writeCompletion(directory, "mpi_submit", RunOptions.parser(new RunOptions()));
    }

    /** The script is read, not run. Where it has nothing to offer, as for a program, the shell offers files. */
    private static void writeCompletion(Path directory, String command, CommandLine parser) throws IOException {
        String script = AutoComplete.bash(command, parser).replaceAll("(?m)^#!.*\\n|^.*compopt \\+o default.*\\n", "");
        Files.writeString(directory.resolve(command + ".bash"), script);
    }
}
