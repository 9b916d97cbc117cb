package potluck.protocol.local;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import potluck.protocol.spec.ProgramPart;

/** Reads the programs after the first, as in {@code -n 1 a : -n 2 b}. */
final class LaterPrograms {
    private LaterPrograms() {}

    /** What may stand between a colon and its program. */
    static final class Words {
        @Option(
                names = {"-n", "-np", "--np"},
                required = true,
                paramLabel = "N",
                converter = RunOptions.CountConverter.class)
        int ranks;

        @Option(names = "--env", paramLabel = "NAME[=VALUE]")
        List<String> environment = new ArrayList<>();

        @Parameters(paramLabel = "PROGRAM", arity = "1..*")
        List<String> command = new ArrayList<>();
    }

    /** Where the next program's colon is, or else the size. A colon that no {@code -n} follows is an argument. */
    static int end(List<String> command) {
        return IntStream.range(1, command.size() - 1)
                .filter(i -> command.get(i).equals(":") && command.get(i + 1).matches("--?np?"))
                .findFirst()
                .orElse(command.size());
    }

    /** The programs after the first. */
    static List<ProgramPart> in(List<String> command) {
        List<ProgramPart> parts = new ArrayList<>();
        for (List<String> rest = command; end(rest) < rest.size(); ) {
            rest = rest.subList(end(rest) + 1, rest.size());
            Words words = new Words();
            RunOptions.parser(words).parseArgs(rest.subList(0, end(rest)).toArray(String[]::new));
            parts.add(new ProgramPart(words.ranks, words.command, words.environment));
        }
        return parts;
    }
}
