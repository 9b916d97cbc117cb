package potluck.submit.course;

import java.util.Locale;

/** How one build or case of one submission went. */
record Mark(Mark.Verdict verdict, String detail, double seconds) {
    enum Verdict {
        RIGHT,
        WRONG,
        DOES_NOT_BUILD,
        FAILS,
        OUT_OF_TIME,
        TOO_MUCH_OUTPUT,
        TOO_MUCH_DISK,
        TOO_MUCH_MEMORY,
        TOO_MANY_PROCESSES,
        FORBIDDEN_FILE,
        /** The pool failed, and not the submission. */
        NOT_GRADED;

        String words() {
            return name().toLowerCase(Locale.ROOT).replace('_', ' ');
        }
    }

    boolean isRight() {
        return verdict == Verdict.RIGHT;
    }
}
