package potluck.core.reservation;

/** What the parts of one node's {@link Coordinator} share. */
record Submitter(Timing timing, LogicalClock clock, Outbox outbox, Alarm alarm, KnownPool pool, Releases releases) {
    long nowMillis() {
        return alarm.nowMillis();
    }
}
