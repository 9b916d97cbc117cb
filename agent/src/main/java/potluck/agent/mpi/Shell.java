package potluck.agent.mpi;

import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import potluck.core.Text;

/** Writes a script for {@code sh}. Every value is quoted, so text from users stays text. */
public final class Shell {
    private static final Pattern NAME = Pattern.compile("[A-Za-z_][A-Za-z0-9_]*");

    // Shells keep these for themselves, and some stop if they are set.
    private static final Set<String> RESERVED = Set.of(
            "_", "PWD", "OLDPWD", "IFS", "OPTIND", "PPID", "UID", "EUID", "SHELLOPTS", "BASHOPTS", "BASH_VERSINFO");

    private final StringBuilder script = new StringBuilder();

    public static String words(List<String> words) {
        return words.stream().map(Text::shellWord).collect(Collectors.joining(" "));
    }

    /** {@code code} is shell code, and holds nothing unquoted that a user wrote. */
    public Shell line(String code) {
        script.append(code).append('\n');
        return this;
    }

    /** Leaves out variables that a shell cannot set. */
    public Shell export(Map<String, String> variables) {
        variables.forEach((name, value) -> {
            if (NAME.matcher(name).matches() && !RESERVED.contains(name))
                line("export " + name + "=" + Text.shellWord(value));
        });
        return this;
    }

    /** Sets each variable only if it has no value yet, as it has after an option of {@code mpiexec}. */
    public Shell exportDefaults(Map<String, String> variables) {
        variables.forEach((name, value) ->
                line("[ -n \"${" + name + "+set}\" ] || export " + name + "=" + Text.shellWord(value)));
        return this;
    }

    @Override
    public String toString() {
        return script.toString();
    }
}
