package potluck.agent.control;

import java.io.EOFException;
import java.io.IOException;
import java.net.ProtocolException;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import potluck.coordinator.attempt.RankQuestions;
import potluck.coordinator.output.Attached;
import potluck.coordinator.output.Caller;
import potluck.coordinator.plan.JobRequest;
import potluck.coordinator.steps.OpenScripts;
import potluck.coordinator.steps.ScriptOnWorker;
import potluck.coordinator.steps.ScriptRun;
import potluck.core.Failure;
import potluck.core.FailureException;
import potluck.core.NodeId;
import potluck.core.allocation.Outcome;
import potluck.core.reservation.Attempt;
import potluck.dialect.JobCall;
import potluck.dialect.JobCalls;
import potluck.dialect.SlurmCommands;
import potluck.mesh.network.PeerStream;
import potluck.platform.Json;
import potluck.protocol.Frame;
import potluck.protocol.FrameStream;
import potluck.protocol.local.Invocation;
import potluck.protocol.local.LocalSocket;
import potluck.protocol.local.TerminalStyle;

/** Answers the launchers and Slurm's commands of the scripts that run on workers. Each comes on a stream of its own. */
public final class ScriptCommandsOfWorkers {
    private static final Duration REQUEST_TIMEOUT = Duration.ofSeconds(60);

    private final OpenScripts scripts;
    private final JobCalls calls;
    private final RankQuestions questions;

    public ScriptCommandsOfWorkers(OpenScripts scripts, JobCalls calls, RankQuestions questions) {
        this.scripts = scripts;
        this.calls = calls;
        this.questions = questions;
    }

    /** Blocks until the command has gone. One whose script is not known yet calls again. */
    public void serve(PeerStream stream) throws IOException {
        stream.readTimeout(REQUEST_TIMEOUT);
        Attempt allocation = Json.read(stream.frames().read().payload(), Attempt.class);
        NodeId node = stream.peer().node();
        ScriptRun script =
                scripts.on(node, allocation).orElseThrow(() -> new IOException("no script of that job runs there"));
        Command command = new Command(script, script.on(node, allocation).orElseThrow(), stream.frames());
        // What is on its way between two agents is lost with either, so no other can go on with this command.
        Runnable release = script.needsAgent();
        try {
            var unused = LocalServer.converse(stream.frames(), () -> TerminalStyle.PLAIN, command::start);
            stream.readTimeout(Duration.ZERO);
            while (true) command.follow(stream.frames().read());
        } catch (EOFException e) {
            // The command has exited.
        } catch (IOException e) {
            script.lostCommandOn(node);
        } finally {
            command.end();
            release.run();
        }
    }

    private final class Command {
        private final ScriptRun script;
        private final ScriptOnWorker bounds;
        private final FrameStream frames;
        private final Caller caller;
        private @Nullable Attached step;

        Command(ScriptRun script, ScriptOnWorker bounds, FrameStream frames) {
            this.script = script;
            this.bounds = bounds;
            this.frames = frames;
            caller = new Caller(frames);
        }

        CompletableFuture<Integer> start(Frame request) throws IOException {
            if (request.kind() != LocalSocket.RUN) throw new ProtocolException("not a command of a script");
            Invocation typed = Invocation.parse(request.payload());
            try {
                if (!SlurmCommands.answers(typed)) return startStep(bounds.harmless(typed));
                frames.write(
                        LocalSocket.STDOUT,
                        questions.textOf(typed, script.request().id()));
                return CompletableFuture.completedFuture(0);
            } catch (FailureException e) {
                throw SlurmCommands.asSlurms(typed.verb(), e);
            }
        }

        private CompletableFuture<Integer> startStep(Invocation typed) throws IOException {
            JobRequest job = script.request();
            JobCall call = calls.read(
                            typed,
                            Optional.of(new JobCalls.Around(job.spec(), job.root(), script.shape())),
                            most -> new byte[0])
                    .orElseThrow(() -> Failure.usage(
                                    "cannot show the help of `" + typed.verb().word() + "`",
                                    "it is not on the job's nodes",
                                    "ask for it outside the job")
                            .exception());
            ScriptRun.Started started = script.startStep(bounds.step(call), caller, call.notices());
            step = started.step();
            return started.status().whenComplete((status, error) -> caller.leave());
        }

        void follow(Frame frame) {
            if (step != null) RunCommand.follow(step, caller, frame);
        }

        void end() {
            caller.leave();
            if (step != null) step.stop(Outcome.cancelled("its command was killed"));
        }
    }
}
