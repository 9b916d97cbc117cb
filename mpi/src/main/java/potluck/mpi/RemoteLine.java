package potluck.mpi;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Reads the command line that a launcher would have given ssh, as the shell at the other end would. It runs nothing. */
final class RemoteLine {
    private static final String ENDS_COMMAND = ";&|()<>\n";

    private RemoteLine() {}

    /** The arguments of the first command that starts {@code program}. What is around it only sets paths that a worker does not have. */
    static Optional<List<String>> argumentsOf(String program, String line) {
        for (List<String> command : commands(line)) {
            for (int i = 0; i < command.size(); i++) {
                if (names(command.get(i), program)) return Optional.of(command.subList(i + 1, command.size()));
            }
        }
        return Optional.empty();
    }

    static boolean names(String word, String program) {
        return word.equals(program) || word.endsWith("/" + program);
    }

    private static List<List<String>> commands(String line) {
        List<List<String>> commands = new ArrayList<>();
        List<String> words = new ArrayList<>();
        StringBuilder word = null;
        char quote = 0;
        String text = line + "\n";
        for (int i = 0; i < text.length(); i++) {
            char c = text.charAt(i);
            boolean endsCommand = ENDS_COMMAND.indexOf(c) >= 0;
            if (quote == 0 && (endsCommand || c == ' ' || c == '\t')) {
                if (word != null) words.add(word.toString());
                word = null;
                if (!endsCommand) continue;
                commands.add(words);
                words = new ArrayList<>();
                continue;
            }
            if (word == null) word = new StringBuilder();
            boolean escapes = c == '\\' && (quote == 0 || (quote == '"' && "$`\"\\".indexOf(text.charAt(i + 1)) >= 0));
            if (escapes) word.append(text.charAt(++i));
            else if (c == quote) quote = 0;
            else if (quote == 0 && (c == '"' || c == '\'')) quote = c;
            else word.append(c);
        }
        return commands;
    }
}
