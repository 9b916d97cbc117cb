package potluck.submit;

import java.util.List;
import picocli.CommandLine.ParameterException;
import potluck.core.Failure;
import potluck.protocol.local.RunOptions;

/** Explains the usage of {@code run}, which comes before any other complaint. */
final class RunUsage {
    private RunUsage() {}

    /** Reports {@code otherwise} if the arguments are sound and ask for no help. */
    static int explain(String[] arguments, Failure otherwise) {
        try {
            if (!RunOptions.parse(List.of(arguments)).help) return Potluck.report(otherwise);
            RunOptions.parser(new RunOptions()).setUsageHelpAutoWidth(true).usage(System.out);
            return 0;
        } catch (ParameterException e) {
            return Potluck.report(Potluck.wrongUsage(e, "potluck run"));
        }
    }
}
