package potluck.coordinator.plan;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import potluck.mpi.Inspection;
import potluck.mpi.Program;
import potluck.protocol.spec.ProgramPart;

/** One of a step's programs, and the ranks from {@code first} up to {@code end} that run it. */
record RankProgram(Program program, List<String> arguments, int first, int end, Map<String, String> variables) {
    static List<RankProgram> of(JobRequest request, Inspection inspection) {
        List<ProgramPart> parts = request.spec().task().parts();
        if (parts.isEmpty())
            return List.of(new RankProgram(
                    inspection.program(), argumentsOf(request.command()), 0, Integer.MAX_VALUE, Map.of()));
        List<RankProgram> programs = new ArrayList<>();
        int first = 0;
        for (ProgramPart part : parts) {
            programs.add(new RankProgram(
                    programs.isEmpty()
                            ? inspection.program()
                            : inspection.others().get(programs.size() - 1),
                    argumentsOf(part.command()),
                    first,
                    first + part.ranks(),
                    JobEnvironment.named(part.environment(), request.origin().environment())));
            first += part.ranks();
        }
        return programs;
    }

    private static List<String> argumentsOf(List<String> command) {
        return command.subList(1, command.size());
    }

    boolean isFirst() {
        return first == 0;
    }

    /** The name under which a worker must have its interpreter, unless it is shown this machine's. */
    Optional<String> interpreter() {
        return Optional.ofNullable(program.interpreter())
                .map(path -> path.getFileName().toString())
                .map(name -> name.equals("python") ? "python3" : name);
    }
}
