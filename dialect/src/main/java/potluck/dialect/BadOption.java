package potluck.dialect;

import java.util.Collection;
import potluck.core.ExitStatus;
import potluck.core.Failure;
import potluck.core.FailureException;
import potluck.platform.Causes;
import potluck.platform.settings.Spelling;

/** An option that cannot be followed. Whoever reads the options adds where it stands. */
final class BadOption extends RuntimeException {
    static final String NO_SUCH_OPTION = "there is no option ";

    private final String remedy;
    private final int status;

    private BadOption(String cause, String remedy, int status) {
        super(cause, null, false, false);
        this.remedy = remedy;
        this.status = status;
    }

    static BadOption wrong(String cause, String remedy) {
        return new BadOption(cause, remedy, ExitStatus.USAGE);
    }

    /** It is sound, and asks for what a pool does not have. */
    static BadOption unmet(String cause, String remedy) {
        return new BadOption(cause, remedy, ExitStatus.CANNOT);
    }

    static BadOption unknown(String option, Collection<String> known) {
        return wrong(NO_SUCH_OPTION + option, "did you mean " + Spelling.nearest(option, known) + "?");
    }

    FailureException at(String place) {
        return new Failure(place, Causes.of(this), remedy, status).exception();
    }
}
