package potluck.recruit;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import potluck.platform.state.Home;
import potluck.protocol.local.RecruitOrder;

/**
 * Slurm. The recruits are the tasks of a job array. sbatch carries only a script, so the kit and the invite follow
 * by sbcast once a task runs, and a task leaves its last words in its job's comment.
 */
final class Slurm extends BatchSystem {
    // Slurm's limit counts from before the agent's start, and the agent should be the one that ends first.
    private static final long SPARE_MINUTES = 3;
    private static final String FORGOTTEN =
            "Slurm no longer lists it: it was cancelled before it began, or ended long ago";
    private static final Pattern SUBMISSION = Pattern.compile("(?m)^(\\d+)(;.*)?$");
    private static final Pattern ROW = Pattern.compile("(?m)^(\\d{1,6})\\|(\\d+)\\|(\\w+)\\|([^|]*)\\|([^|]*)\\|(.*)$");
    private static final Pattern UNFOLLOWABLE = Pattern.compile(
            "(?s)--(clusters?|array|wrap|wait|test-only)(=.*)?|-[MaW].*|SBATCH_(CLUSTERS|WAIT)|SLURM_CLUSTERS");
    private static final Pattern NO_SUCH_JOB = Pattern.compile("Invalid job id|already completing");
    // Where a partition forbids a job's account or QOS, squeue gives a sentence in place of the code.
    private static final Pattern LASTING_REASON = Pattern.compile(
            "(?i).*(held|PerJob|PerNode|NeverSatisfied|use this partition).*|Partition(Config|\\w+Limit)|Invalid(Account|QOS)"
                    + "|BadConstraints|\\w+NotAllowed|QOSMin\\w+|MaxMemPerLimit|ReservationDeleted|JobHoldMaxRequeue");
    private static final int MAX_COPIES = 10;

    Slurm(Path directory, Map<String, String> environment) {
        super(directory, environment);
    }

    /** Where a task waits for its files, up to its job's id. The submission's directory has a random name. */
    static String dropPrefix(Path directory) {
        return "/tmp/potluck-recruit-" + directory.getFileName() + "-";
    }

    @Override
    String title() {
        return RecruitOrder.titleOf(RecruitOrder.SLURM);
    }

    @Override
    List<String> commands() {
        return List.of("sbatch", "squeue", "scancel", "sbcast");
    }

    @Override
    void check(RecruitOrder order) {
        Stream.concat(order.batchOptions().stream(), order.environment().keySet().stream())
                .filter(UNFOLLOWABLE.asMatchPredicate())
                .findFirst()
                .ifPresent(option -> {
                    throw badOption(
                            "with " + option + ", potluck could not follow or remove its jobs",
                            "leave it out; to use another cluster, recruit from a machine of that one");
                });
        super.check(order);
    }

    /** The user's arguments come last, so that they win. */
    List<String> submitCommand(RecruitOrder order) {
        List<String> words = new ArrayList<>(List.of(
                "sbatch",
                "--parsable",
                "--job-name=" + label(),
                "--array=0-" + (order.count() - 1),
                "--nodes=1",
                "--ntasks=1",
                "--cpus-per-task=" + order.slots(),
                "--no-requeue",
                "--chdir=/tmp",
                "--output=/dev/null"));
        Duration lifetime = Duration.ofMillis(order.tenure().lifetimeMillis());
        if (!lifetime.isZero()) words.add("--time=" + (lifetime.toMinutes() + SPARE_MINUTES));
        words.addAll(order.batchOptions());
        words.add(SCRIPT);
        return words;
    }

    @Override
    String submit(RecruitOrder order) throws IOException {
        return submissionIn(run(submitCommand(order), null), SUBMISSION);
    }

    @Override
    String idOf(String submission, int index) {
        return submission + "_" + index;
    }

    @Override
    IntFunction<BatchJob> query(String submission) throws IOException {
        Map<Integer, BatchJob> known = parse(run(
                List.of(
                        "squeue",
                        "--noheader",
                        "--array",
                        "--states=all",
                        "--jobs=" + submission,
                        "--format=%K|%A|%T|%N|%r|%k"),
                NO_SUCH_JOB));
        return index -> known.getOrDefault(index, new BatchJob(BatchJob.Phase.GONE, "", FORGOTTEN, ""));
    }

    static Map<Integer, BatchJob> parse(String rows) {
        Map<Integer, BatchJob> jobs = new HashMap<>();
        for (Matcher row = ROW.matcher(rows); row.find(); ) {
            String state = row.group(3);
            String reason = row.group(5).equals("None") ? "" : row.group(5);
            BatchJob.Phase phase = switch (state) {
                case "PENDING", "CONFIGURING", "REQUEUED" ->
                    LASTING_REASON.matcher(reason).matches() ? BatchJob.Phase.HELD : BatchJob.Phase.WAITING;
                case "REQUEUE_HOLD", "RESV_DEL_HOLD", "SPECIAL_EXIT" -> BatchJob.Phase.HELD;
                case "RUNNING", "SUSPENDED", "STOPPED", "RESIZING", "SIGNALING" -> BatchJob.Phase.RUNNING;
                case "COMPLETING", "STAGE_OUT" -> BatchJob.Phase.ENDING;
                default -> BatchJob.Phase.GONE;
            };
            if (phase == BatchJob.Phase.GONE) {
                boolean byItself =
                        state.matches("COMPLETED|FAILED") && row.group(6).startsWith("potluck: ");
                reason = byItself
                        ? row.group(6)
                        : "Slurm ended it as " + state + (reason.isEmpty() ? "" : " (" + reason + ")");
            }
            jobs.put(Integer.parseInt(row.group(1)), new BatchJob(phase, row.group(4), reason, row.group(2)));
        }
        return jobs;
    }

    /**
     * The task goes on when an invite is there, with the kit whose name ends in the same way. Nothing is overwritten, so
     * nobody can lay a trap for it. An interrupted sbcast leaves part of a file, so each try takes names of its own.
     */
    @Override
    void deliver(BatchJob job) throws IOException {
        for (int copy = 0; ; copy++) {
            String ending = copy == 0 ? "" : "." + copy;
            try {
                for (String file : List.of(KIT, INVITE)) {
                    String target = dropPrefix(directory) + job.allocation() + "/" + file + ending;
                    run(List.of("sbcast", "--preserve", "--jobid=" + job.allocation(), file, target), null);
                }
                return;
            } catch (IOException e) {
                if (copy + 1 == MAX_COPIES || !String.valueOf(e.getMessage()).contains("File exists")) throw e;
            }
        }
    }

    @Override
    void removeLabelled() throws IOException {
        run(List.of("scancel", "--name=" + label(), "--user=" + Home.uid()), NO_SUCH_JOB);
    }

    @Override
    void remove(String id) throws IOException {
        run(List.of("scancel", id), NO_SUCH_JOB);
    }
}
