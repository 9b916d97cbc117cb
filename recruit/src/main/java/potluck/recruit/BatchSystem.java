package potluck.recruit;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.IntFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import potluck.core.Failure;
import potluck.core.FailureException;
import potluck.core.Signals;
import potluck.platform.Digests;
import potluck.platform.host.Commands;
import potluck.protocol.local.RecruitOrder;

/** The commands of a batch system, for the jobs of one submission. They run in that submission's directory. */
abstract class BatchSystem {
    private static final Pattern TIMED_OUT = Pattern.compile("(?i)timed out|timeout");

    /** A command failed, but may have done its work all the same. */
    static final class UnknownOutcomeException extends IOException {
        UnknownOutcomeException(String message) {
            super(message);
        }
    }

    static final String SCRIPT = "potluck-recruit";
    static final String KIT = "potluck.tar.gz";
    static final String INVITE = "invite";

    // What the commands need to find their system and prove who the user is. sbatch passes it all on to the jobs.
    private static final Pattern SETTING = Pattern.compile(
            "PATH|HOME|USER|LOGNAME|LD_LIBRARY_PATH|XDG_RUNTIME_DIR|KRB5CCNAME|X509_.*|BEARER_TOKEN_FILE"
                    + "|CONDOR_CONFIG|(?i:_CONDOR_).*|SLURM_CONF(_SERVER)?|SBATCH_.*");

    final Path directory;
    private final Map<String, String> environment;

    BatchSystem(Path directory, Map<String, String> environment) {
        this.directory = directory;
        this.environment = environment;
    }

    static BatchSystem of(String system, Path directory, Map<String, String> environment) {
        return system.equals(RecruitOrder.CONDOR)
                ? new Condor(directory, environment)
                : new Slurm(directory, environment);
    }

    static Map<String, String> settingsIn(Map<String, String> environment) {
        Map<String, String> settings = new TreeMap<>(environment);
        settings.keySet().removeIf(SETTING.asMatchPredicate().negate());
        return settings;
    }

    /** Its name, as people write it. */
    abstract String title();

    abstract List<String> commands();

    /** Queues the jobs, and gives the id of the whole submission. */
    abstract String submit(RecruitOrder order) throws IOException;

    /** The system's id of one job of a submission. */
    abstract String idOf(String submission, int index);

    /** The submission's jobs by their index, counted from 0. It answers for those that it has forgotten too. */
    abstract IntFunction<BatchJob> query(String submission) throws IOException;

    /** Takes the id of a submission or of one job. One that has gone already is no error. */
    abstract void remove(String id) throws IOException;

    abstract void removeLabelled() throws IOException;

    /** What the submission's jobs are called in the queue, by which they can be found before their id is known. */
    final String label() {
        return "potluck-"
                + Digests.shortHex(String.valueOf(directory.getFileName())).substring(0, 8);
    }

    /** {@code submission} is "" if the submit command never gave one. */
    final void removeAll(String submission) throws IOException {
        if (submission.isEmpty()) removeLabelled();
        else remove(submission);
    }

    static FailureException badOption(String cause, String remedy) {
        return Failure.usage("bad value for --batch-option", cause, remedy).exception();
    }

    /** Brings the kit and the invite to a job that is running, where the system does not do that by itself. */
    void deliver(BatchJob job) throws IOException {}

    /** Fails if the order cannot be submitted from here. */
    void check(RecruitOrder order) {
        for (String command : commands()) {
            if (find(command).isPresent()) continue;
            throw Failure.cannot(
                            "cannot recruit from " + title(),
                            "there is no " + command + " in PATH",
                            "run this on a machine that can submit to " + title())
                    .exception();
        }
    }

    private Optional<Path> find(String command) {
        return Commands.find(command, environment.getOrDefault("PATH", Commands.SYSTEM_PATH));
    }

    /** Its output. If it fails, the exception has its words, unless they match {@code harmless}. */
    final String run(List<String> words, @Nullable Pattern harmless) throws IOException {
        List<String> command = new ArrayList<>(words);
        command.set(0, find(words.get(0)).map(Path::toString).orElse(words.get(0)));
        Commands.Result result = Commands.run(command, environment, directory);
        if (result.succeeded()) return result.output();
        if (harmless != null && harmless.matcher(result.output()).find()) return "";
        if (Signals.of(result.status()) != 0)
            throw new UnknownOutcomeException(words.get(0) + " timed out, or was killed");
        // These commands end with one status whatever went wrong, so only their words tell a server that was slow.
        if (TIMED_OUT.matcher(result.output()).find()) throw new UnknownOutcomeException(result.output());
        throw new IOException(
                result.output().isEmpty() ? words.get(0) + " ended with status " + result.status() : result.output());
    }

    /** The first group of {@code id} in what a submit command printed. */
    static String submissionIn(String output, Pattern id) throws IOException {
        Matcher found = id.matcher(output);
        if (!found.find()) throw new UnknownOutcomeException("it gave no job id: " + output);
        return found.group(1);
    }
}
