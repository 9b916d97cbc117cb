package potluck.protocol.local;

/**
 * When an agent leaves by itself. A zero sets no limit.
 *
 * @param needsOwner it leaves once the owner's node has been gone for a minute
 * @param needsProcess it is the agent of a {@link PassingPool}, and leaves when this process has ended
 */
public record Tenure(long idleMillis, long lifetimeMillis, boolean needsOwner, long needsProcess) {
    public static final Tenure UNLIMITED = new Tenure(0, 0, false, 0);
}
