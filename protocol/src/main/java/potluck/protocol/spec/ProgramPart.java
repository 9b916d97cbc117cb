package potluck.protocol.spec;

import java.util.List;

/** One of a job's programs, as in {@code -n 1 a : -n 2 b}. {@code environment} is for its ranks alone. */
public record ProgramPart(int ranks, List<String> command, List<String> environment) {
    public ProgramPart {
        command = List.copyOf(command);
        environment = List.copyOf(environment);
    }
}
