package potluck.recruit;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.IntFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import potluck.platform.host.SystemFiles;
import potluck.protocol.local.RecruitOrder;

/** HTCondor. Each recruit is an ordinary job of the vanilla universe, whose files HTCondor itself carries. */
final class Condor extends BatchSystem {
    private static final String SUBMIT_FILE = "recruits.sub";
    private static final String LOG = "events.log";
    private static final int AGENT_MEGABYTES = 256;
    private static final int MEGABYTES_PER_SLOT = 768;
    private static final Pattern OPTION = Pattern.compile("\\s*\\+?[A-Za-z_][\\w.]*\\s*=(.*[^\\\\\\s])?[ \\t]*");
    private static final Pattern SUBMISSION = Pattern.compile("(?m)^(\\d+)\\.\\d+ - ");
    private static final Pattern ROW = Pattern.compile("(?m)^(\\d{1,6})\t(\\d)\t([^\t]*)\t([^\t]*)\t(.*)$");
    // Of the values of JobStatus, 3 is removed and 4 is completed.
    private static final Pattern NOT_LEAVING = Pattern.compile("(?m)^[125-9]$");

    Condor(Path directory, Map<String, String> environment) {
        super(directory, environment);
    }

    @Override
    String title() {
        return RecruitOrder.titleOf(RecruitOrder.CONDOR);
    }

    @Override
    List<String> commands() {
        return List.of("condor_submit", "condor_q", "condor_rm");
    }

    @Override
    void check(RecruitOrder order) {
        for (String option : order.batchOptions()) {
            if (!OPTION.matcher(option).matches())
                throw badOption(
                        "'" + option + "' is not one line of a submit file",
                        "write it like this: --batch-option 'request_memory = 4G'");
        }
        super.check(order);
    }

    /** The user's lines come last, so that they win. */
    String description(RecruitOrder order) {
        return """
                universe = vanilla
                batch_name = %7$s
                executable = %s
                arguments = $(ClusterId).$(ProcId)
                should_transfer_files = yes
                transfer_input_files = %s, %s
                encrypt_input_files = %3$s
                transfer_output_files = ""
                error = $(ProcId).err
                log = %s
                notification = never
                request_cpus = %5$d
                request_memory = %6$d
                request_disk = 1G
                # If the recruiting agent is gone, nobody else would remove a job that is held.
                periodic_remove = JobStatus == 5 && time() - EnteredCurrentStatus > 3600
                %8$squeue %9$d
                """.formatted(
                        SCRIPT,
                        KIT,
                        INVITE,
                        LOG,
                        order.slots(),
                        AGENT_MEGABYTES + MEGABYTES_PER_SLOT * order.slots(),
                        label(),
                        order.batchOptions().stream().map(line -> line + "\n").collect(Collectors.joining()),
                        order.count());
    }

    @Override
    String submit(RecruitOrder order) throws IOException {
        Files.writeString(directory.resolve(SUBMIT_FILE), description(order));
        return submissionIn(run(List.of("condor_submit", "-terse", SUBMIT_FILE), null), SUBMISSION);
    }

    @Override
    String idOf(String submission, int index) {
        return submission + "." + index;
    }

    @Override
    IntFunction<BatchJob> query(String submission) throws IOException {
        Map<Integer, BatchJob> queued = parse(run(
                List.of(
                        "condor_q",
                        submission,
                        "-af:t",
                        "ProcId",
                        "JobStatus",
                        "RemoteHost",
                        "LastRejMatchReason",
                        "HoldReason"),
                null));
        String events = SystemFiles.read(directory.resolve(LOG));
        return index -> Optional.ofNullable(queued.get(index))
                .orElseGet(() -> isStillToCome(index, events) ? BatchJob.SUBMITTED : gone(index, events));
    }

    /** With late materialization, HTCondor makes a cluster's jobs a few at a time, and lists only those that it has made. */
    private static boolean isStillToCome(int index, String events) {
        return !lastIn(events, "^(035) ").isEmpty()
                && lastIn(events, "^(036 |00[59]" + ofJob(index) + ")").isEmpty();
    }

    private static String ofJob(int index) {
        return " \\(\\d+\\.0*" + index + "\\.\\d+\\) .*";
    }

    static Map<Integer, BatchJob> parse(String rows) {
        Map<Integer, BatchJob> jobs = new HashMap<>();
        for (Matcher row = ROW.matcher(rows); row.find(); ) {
            String machine = defined(row.group(3)).replaceFirst(".*@", "");
            jobs.put(
                    Integer.parseInt(row.group(1)),
                    switch (row.group(2)) {
                        case "1" -> new BatchJob(BatchJob.Phase.WAITING, "", defined(row.group(4)), "");
                        case "3", "4", "6" -> new BatchJob(BatchJob.Phase.ENDING, machine, "", "");
                        case "5" -> new BatchJob(BatchJob.Phase.HELD, machine, defined(row.group(5)), "");
                        default -> new BatchJob(BatchJob.Phase.RUNNING, machine, "", "");
                    });
        }
        return jobs;
    }

    private static String defined(String value) {
        return value.equals("undefined") ? "" : value.strip();
    }

    /** The log says if the job was evicted or removed. Otherwise its stderr has come back, with its last words. */
    private BatchJob gone(int index, String events) {
        String job = ofJob(index);
        String machine = lastIn(events, "^001" + job + "[&?]alias=([^&>]*)");
        String removal = lastIn(events, "^009" + job + "\\n\\s*(.*)");
        String words = SystemFiles.read(directory.resolve(index + ".err"));
        String reason = !removal.isEmpty()
                ? "HTCondor removed it: " + removal
                : words.isEmpty() ? lastIn(events, "^005" + job + "\\n\\s*\\(\\d\\) (.*)") : words;
        return new BatchJob(BatchJob.Phase.GONE, machine, reason, "");
    }

    private static String lastIn(String events, String pattern) {
        return Pattern.compile(pattern, Pattern.MULTILINE)
                .matcher(events)
                .results()
                .map(found -> found.group(1))
                .reduce("", (earlier, later) -> later);
    }

    @Override
    void removeLabelled() throws IOException {
        removeChosen(List.of("-constraint", "JobBatchName == \"" + label() + "\""));
    }

    @Override
    void remove(String id) throws IOException {
        removeChosen(List.of(id));
    }

    /** condor_rm has the same words for jobs that have gone as for any failure, so only the queue can tell. */
    private void removeChosen(List<String> choice) throws IOException {
        try {
            run(words(List.of("condor_rm"), choice, List.of()), null);
        } catch (IOException failure) {
            if (mayBeQueued(choice)) throw failure;
        }
    }

    private boolean mayBeQueued(List<String> choice) {
        try {
            String states = run(words(List.of("condor_q"), choice, List.of("-af", "JobStatus")), null);
            if (NOT_LEAVING.matcher(states).find()) return true;
            // One job that is yet to be made is removed when it appears. A whole cluster would go on making jobs.
            if (choice.get(0).contains(".")) return false;
            return run(words(List.of("condor_q", "-factory"), choice, List.of("-af", "ClusterId")), null)
                    .lines()
                    .anyMatch(line -> line.matches("\\d+"));
        } catch (IOException e) {
            return true;
        }
    }

    private static List<String> words(List<String> command, List<String> choice, List<String> format) {
        return Stream.of(command, choice, format).flatMap(List::stream).toList();
    }
}
