package potluck.core;

/** An expected failure, in the words that the user reads, with the status that the command exits with. */
public record Failure(String problem, String cause, String remedy, int status) {
    public static Failure usage(String problem, String cause, String remedy) {
        return new Failure(problem, cause, remedy, ExitStatus.USAGE);
    }

    public static Failure tryAgain(String problem, String cause, String remedy) {
        return new Failure(problem, cause, remedy, ExitStatus.TRY_AGAIN);
    }

    public static Failure cannot(String problem, String cause, String remedy) {
        return new Failure(problem, cause, remedy, ExitStatus.CANNOT);
    }

    public FailureException exception() {
        return new FailureException(this);
    }

    /** Three or more lines that are safe to print on a terminal, whoever wrote the parts. */
    public String render() {
        return "potluck: " + Text.printable(problem) + "\n  cause:  " + indented(cause) + "\n  remedy: "
                + indented(remedy) + "\n";
    }

    private static String indented(String text) {
        return String.join("\n          ", text.lines().map(Text::printable).toList());
    }
}
