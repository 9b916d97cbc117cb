package potluck.protocol.job;

import java.util.List;
import potluck.protocol.process.ProcessSpec;

/**
 * What a submitter wants run: a daemon, or a rank. The node that runs it makes a {@link ProcessSpec} of it, and adds
 * its own sandbox, priority and limits.
 *
 * @param portVariables variables to set to a port that is free on that node
 * @param umask negative to leave it as it is
 */
public record JobCommand(
        List<Word> arguments,
        List<Setting> environment,
        List<String> portVariables,
        Word directory,
        int umask,
        List<ProcessSpec.Limit> limits,
        boolean lowersSession) {

    public record Setting(ProcessSpec.Edit edit, String name, Word value) {
        public Setting {
            if (!name.matches("[^=\\x00]+")) throw new IllegalArgumentException("not a variable's name");
        }
    }

    public JobCommand {
        if (arguments.isEmpty()) throw new IllegalArgumentException("there is nothing to run");
    }

    /** A launcher or its daemon, which works in the root directory. */
    public static JobCommand daemon(
            List<Word> arguments,
            List<Setting> environment,
            List<String> portVariables,
            List<ProcessSpec.Limit> limits) {
        return new JobCommand(arguments, environment, portVariables, Word.of("/"), -1, limits, false);
    }

    public JobCommand withArguments(List<Word> others) {
        return new JobCommand(others, environment, portVariables, directory, umask, limits, lowersSession);
    }

    /** {@code base} comes before its own variables. */
    public ProcessSpec.Builder at(String jobDirectory, int port, List<ProcessSpec.Variable> base) {
        return ProcessSpec.of(
                        arguments.stream().map(word -> word.at(jobDirectory)).toList())
                .environment(base)
                .environment(portVariables.stream()
                        .map(name -> ProcessSpec.Variable.set(name, Integer.toString(port)))
                        .toList())
                .environment(environment.stream()
                        .map(each -> new ProcessSpec.Variable(
                                each.edit(), each.name(), each.value().at(jobDirectory)))
                        .toList())
                .directory(directory.at(jobDirectory))
                .umask(umask)
                .limits(limits)
                .lowersSession(lowersSession);
    }
}
