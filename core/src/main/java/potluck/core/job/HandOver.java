package potluck.core.job;

import java.util.List;

/**
 * Where a job stands that its submitter hands to another node. The job becomes that node's at the moment when the submitter has saved
 * {@link #OFFERED}, and from then on the submitter offers it until it has an answer. That node takes each id only once.
 */
public enum HandOver {
    /** Its files are on their way. Nothing is saved, so a crash leaves no job. */
    SENDING,
    OFFERED,
    TAKEN,
    /** It has not run, and never will. */
    DROPPED;

    public enum Event {
        /** Its files are on that node's disk. */
        SENT,
        /** That node can be reached. */
        MET,
        ACCEPTED,
        REFUSED,
        /** The connection has broken, or the user has interrupted the command. */
        CUT
    }

    /** They are performed in order, and one that fails ends the rest. */
    public enum Effect {
        SAVE,
        OFFER,
        /** Gives the job a record of its failure, if it has been saved, and forgets it. */
        DROP,
        TELL_TAKEN,
        TELL_NO_JOB,
        /** The job is that node's, but may not start before the two next meet. */
        TELL_DOUBT
    }

    public record Next(HandOver stage, List<Effect> effects) {}

    public Next on(Event event) {
        if (this == SENDING && event == Event.SENT) return new Next(OFFERED, List.of(Effect.SAVE, Effect.OFFER));
        if (this == SENDING && (event == Event.CUT || event == Event.REFUSED))
            return new Next(DROPPED, List.of(Effect.TELL_NO_JOB));
        if (this != OFFERED) return new Next(this, List.of());
        return switch (event) {
            case SENT, MET -> new Next(OFFERED, List.of(Effect.OFFER));
            case ACCEPTED -> new Next(TAKEN, List.of(Effect.SAVE, Effect.TELL_TAKEN));
            case REFUSED -> new Next(DROPPED, List.of(Effect.DROP, Effect.TELL_NO_JOB));
            case CUT -> new Next(OFFERED, List.of(Effect.TELL_DOUBT));
        };
    }
}
