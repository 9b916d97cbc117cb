package potluck.core.allocation;

import potluck.core.Ending;

/** What happens in a step: a node's own report, or what the submitter has made of one. */
public sealed interface StepEvent
        permits StepReport,
                StepEvent.ServingPmi,
                StepEvent.DaemonEnded,
                StepEvent.LauncherEnded,
                StepEvent.Begun,
                StepEvent.LastStepEnds,
                StepEvent.Finished,
                StepEvent.WrongMpi {
    /** Before all others: no launcher starts after all, since the nodes serve PMI to their own ranks. */
    record ServingPmi() implements StepEvent {}

    record DaemonEnded(Ending ending) implements StepEvent {}

    record LauncherEnded(Ending ending) implements StepEvent {}

    /** The slots that are held have something on them that can take a signal. */
    record Begun() implements StepEvent {}

    /** The last step on the slots that are held has been told to end at once. Its outcome follows when its output has been read. */
    record LastStepEnds() implements StepEvent {}

    /** No more steps will run on the slots that are held. */
    record Finished(Outcome outcome) implements StepEvent {}

    /** A rank or the launcher has printed the sign of a program that is built with another MPI. */
    record WrongMpi() implements StepEvent {}
}
