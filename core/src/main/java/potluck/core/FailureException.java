package potluck.core;

/** Carries a {@link Failure} up to whoever reports it. */
public final class FailureException extends RuntimeException {
    private final transient Failure failure;

    public FailureException(Failure failure) {
        super(failure.problem() + ": " + failure.cause());
        this.failure = failure;
    }

    public Failure failure() {
        return failure;
    }
}
