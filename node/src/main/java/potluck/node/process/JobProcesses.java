package potluck.node.process;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import potluck.core.Ending;
import potluck.core.ranks.RankState;
import potluck.platform.host.ProcessTree;
import potluck.protocol.local.LocalSocket;
import potluck.protocol.process.ProcessSpec;

/** The processes of one step of a job on this node, which die together. Any thread may call it. */
public interface JobProcesses extends AutoCloseable {
    /** What a launcher is given to run. It is the same on every host, and holds nothing of the user's. */
    List<String> RANK_COMMAND = List.of("potluck-rank");

    /** Before the words of a process that a rank spawns, it does the same for that. */
    String SPAWN_COMMAND = "potluck-spawned";

    /** The name of the stand-in for ssh in a step's directory. Open MPI chooses its options by it, and has none for one that it does not know. */
    String STUB = "stub";

    /** In place of a launcher's daemon, for {@link #start}: starts these ranks, which have no MPI or are served PMI. */
    static List<String> directCommand(int first, int count) {
        return List.of("potluck-ranks", Integer.toString(first), Integer.toString(count));
    }

    /** Before {@link #start}. {@code job} is the number by which Open MPI knows the step. */
    void servePmi(int job);

    /** Lets the ranks leave that barrier, with what all have put. Never blocks. */
    void endBarrier(int barrier, byte[] pairs);

    /** The stand-in for ssh. A call for any host but {@code hosts} fails, saying so, as does a second for one host unless the ranks {@code spawn}. */
    Path offerStub(Collection<String> hosts, boolean spawn) throws IOException;

    /** Lets the stub or the command of that call exit with {@code status}. A command first prints {@code text}. Never blocks. */
    void answerCall(long call, int status, String text);

    /**
     * Starts a launcher or its daemon. Its stdin is empty, and {@code onWords}, which must not block, gets what it prints.
     * The result completes after the reports of all ranks that ended before the process did.
     */
    CompletableFuture<Ending> start(ProcessSpec spec, Consumer<String> onWords) throws IOException;

    /** In place of {@link #start}, as often as an earlier agent has called that. Empty after that. */
    Optional<CompletableFuture<Ending>> rejoin(Consumer<String> onWords);

    /** Feeds the ranks that read input; an empty chunk ends it. Blocks while they do not read, and fails once all have ended. */
    void feed(byte[] chunk) throws IOException, InterruptedException;

    /** Sends a signal to each rank's program. Never blocks. */
    void signal(int number);

    /** The ranks that have an observer, also those that have ended. It blocks for a moment to get stacks. */
    List<RankState> look(RankState.Depth depth);

    /** It rises whenever a rank that has an observer makes an MPI call. Never blocks. */
    long mpiCalls();

    /** Connects to the wrapper of a running rank, which will start one command; see {@code native/src/visit.h}. */
    LocalSocket visit() throws IOException;

    /** The ids of all that run, the supervisor apart. */
    List<Long> processes(ProcessTree machine);

    /** Whether the processes were ended from outside: by {@link #stop}, or by the watchdog while the agent stalled. */
    boolean wasStopped();

    /** Ends every process, and returns when they are gone, also if it was called before. Output may still be on its way. */
    void stop(Duration grace);

    /** After {@link #stop}: waits until all output and reports have been passed on. */
    void drain();

    /** Of a kept step's output, so many frames will never be asked for again. Never blocks. */
    void acknowledge(long frames);

    /** Leaves a kept step running, for another to attach to. Nothing more is reported, and closing does nothing. */
    void detach();

    @Override
    void close();
}
