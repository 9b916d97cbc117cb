package potluck.core.reservation;

/** Asking whether a time has come also sets the wake-up for it, so no deadline can be checked and then missed. */
final class Alarm {
    private long nowMillis;
    private long nextMillis = Long.MAX_VALUE;

    /** Starts a pass in which every deadline that still matters is asked about. */
    void reset(long newNowMillis) {
        nowMillis = newNowMillis;
        nextMillis = Long.MAX_VALUE;
    }

    long nowMillis() {
        return nowMillis;
    }

    long nextMillis() {
        return nextMillis;
    }

    boolean reached(long atMillis) {
        wakeAt(atMillis);
        return atMillis <= nowMillis;
    }

    void wakeAt(long atMillis) {
        if (atMillis > nowMillis) nextMillis = Math.min(nextMillis, atMillis);
    }
}
