package potluck.submit;

import java.util.Collections;
import java.util.List;
import potluck.platform.host.Spawning;

/** The entry point of every command but those that start a job, which are the native program's. */
public final class Main {
    private Main() {}

    public static void main(String[] arguments) {
        Spawning.avoidHelper();
        List<String> words = List.of(arguments);
        if (startsAgent(words)) AgentProcess.launchAhead();
        int status = switch (words.isEmpty() ? "" : words.get(0)) {
            case "--prepare-run" -> RunSupport.prepare(words.subList(1, words.size()));
            case "--explain-run" -> RunSupport.explain(words.subList(1, words.size()));
            case "--in-java" -> Potluck.execute(words.subList(1, words.size()).toArray(String[]::new));
            default -> Potluck.execute(arguments);
        };
        System.out.flush();
        AgentProcess.dropAhead();
        System.exit(status);
    }

    private static boolean startsAgent(List<String> words) {
        return !words.isEmpty()
                && List.of("create", "join", "start").contains(words.get(0))
                && Collections.disjoint(words, List.of("--foreground", "--help", "-h"));
    }
}
