package potluck.protocol.local;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;
import potluck.core.JobId;

/** What a command asks of its agent. Each names the type of its result, if it has one. */
public sealed interface Request {
    /** Gives {@link Status}. */
    record GetStatus() implements Request {}

    /** Looks for members at the addresses in that invite. Gives {@link Status}. */
    record Rejoin(String invite) implements Request {}

    /** Gives an array of {@link NodeSummary}. */
    record ListNodes() implements Request {}

    /** Gives an array of {@link JobSummary}. */
    record ListJobs(boolean all) implements Request {}

    /** Gives an array of {@link Guest}. */
    record ListGuests() implements Request {}

    /** Gives the invite as a string. {@code retire} first retires the one in use. */
    record GetInvite(boolean retire) implements Request {}

    /** Replays the job's output. */
    record Logs(String job, boolean follow) implements Request {}

    /** Brings back what a job that was handed over has written so far. Gives an array of lines that say so. */
    record Fetch(String job) implements Request {}

    /** Gives the {@link JobSummary} once the job has ended. */
    record Wait(String job) implements Request {}

    /** Gives an array of {@link JobSummary}, as they were before. With {@code skipsUnknown}, a job that has gone is no mistake. */
    record Cancel(List<String> jobs, boolean skipsUnknown) implements Request {}

    /** Gives an array of {@link JobSummary}: the unfinished jobs that this node may cancel. */
    record ListCancellable() implements Request {}

    /** Gives the {@link JobSummary} of this node's latest job of that name, in an array that is empty if there is none. */
    record FindJob(String name) implements Request {}

    /** Gives the job's id. With a null {@code node}, it is shown to the staff; with {@code stops}, to nobody any more. */
    record ShowJob(String job, @Nullable String node, boolean stops) implements Request {}

    /** Gives {@link History}, of the last so many milliseconds or else of all time. */
    record ListHistory(long millis) implements Request {}

    /** Gives {@link Lending}. */
    record GetLending() implements Request {}

    /** Gives an array of {@link StaffMember}. */
    record ListStaff() implements Request {}

    /** Gives the node's name. */
    record ChangeStaff(String node, boolean adds) implements Request {}

    /** Gives a {@link CodeSummary}. */
    record GetCode(Duration lifetime) implements Request {}

    /** Gives an array of {@link LikeNodes}, for the nodes that are ready. */
    record ListLikeNodes() implements Request {}

    /** Gives the {@link JobSummary} of the job, whose ranks have been sent it. */
    record SendSignal(String job, int number) implements Request {}

    enum Parting {
        STOP,
        RESTART,
        LEAVE
    }

    /** Gives an array of lines that say what that would do to jobs. */
    record ListAffected(Parting parting) implements Request {}

    /** Gives true once the jobs have been dealt with, and the agent then ends. With {@code now}, none may save itself first. */
    record WindDown(Parting parting, boolean now) implements Request {}

    /** Gives a {@link JobSummary}. */
    record Why(String job) implements Request {}

    /** Gives an array of {@link StepView}. */
    record ListRanks(String job, boolean stacks) implements Request {}

    /** Asked of a deputy, for the dashboard of the node whose job it has. */
    record ShowPage(JobId job) implements Request {}

    /** Gives an array of {@link Profile}. Unless it {@code mayBeEmpty}, a job that has none is a failure. */
    record ListProfiles(String job, boolean mayBeEmpty) implements Request {}

    /** Prints the listing of that command. */
    record Show(Invocation.Verb command, boolean json, boolean all, String job) implements Request {}

    /** {@link LocalSocket#EXEC} follows. It exits as the command does. */
    record Exec(String job, String node) implements Request {}

    /** Gives the number of other people's jobs that were running here. */
    record Pause(boolean now) implements Request {}

    /** Gives {@link Status}. */
    record Resume() implements Request {}

    /** Changes the limits that are not null, where 0 means none. Gives {@link PolicySummary}. */
    record SetPolicy(
            @Nullable Integer maxRanks,
            @Nullable Integer maxSlots,
            @Nullable Long maxTimeMillis,
            @Nullable Long maxPatienceMillis,
            @Nullable Boolean closed,
            @Nullable Integer maxGpus)
            implements Request {}

    /** With no {@code images}, this machine's system. Their paths start from {@code directory}. Gives an array of {@link OfferSummary}. */
    record Offer(@Nullable String name, List<String> images, Path directory, Path home) implements Request {}

    /** Gives an array of {@link OfferSummary}. */
    record ListOffers() implements Request {}

    /** Gives true. */
    record Withdraw(String name) implements Request {}

    /** Gives the page's address as a string. Port 0 means any. */
    record OpenDashboard(int port) implements Request {}

    /** Gives the node's name. */
    record Evict(String node) implements Request {}

    /** Gives the new {@link Recruit}s, as an array. */
    record Enlist(RecruitOrder order) implements Request {}

    /** Gives an array of {@link Recruit}. {@code fresh} first asks the batch systems. */
    record ListRecruits(boolean fresh) implements Request {}

    /** Takes names or batch ids, or none for all. Gives the number whose jobs were removed. */
    record Dismiss(List<String> recruits) implements Request {}

    /** Gives an array of {@link ShareReach}. */
    record ShareStatus() implements Request {}

    /** Gives a {@link DoctorReport}. {@code searchPath} is the command's PATH, in which to look for MPI. */
    record Examine(String searchPath, boolean bandwidth, boolean speed) implements Request {}
}
