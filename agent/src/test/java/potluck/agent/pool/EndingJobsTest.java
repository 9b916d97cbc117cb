package potluck.agent.pool;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static potluck.agent.pool.TestPool.eventually;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import potluck.protocol.local.Request;
import potluck.protocol.local.Status;

/** Jobs that are cancelled, or that lose a connection, a worker or their own agent. */
class EndingJobsTest extends OnAPool {
    private PoolNode ash;
    private PoolNode birch;

    @BeforeEach
    void formPool() throws IOException {
        ash = pool.add("ash", 0);
        birch = pool.add("birch", 1);
    }

    @Test
    void aCancelDoesNotQueueBehindOutputThatNobodyReads() throws IOException {
        Path asked = birch.directory.resolve("asked");
        RunningCommand job =
                ash.start("-n 1", "trap 'touch " + asked + "' TERM; yes & wait").prints("y\n");
        long sent = -1;
        // Until every buffer on the way is full, and only signs of life still pass.
        while (birch.host.bytesSent() - sent > 10_000) {
            sent = birch.host.bytesSent();
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(300));
        }
        job.process.toHandle().destroy();

        eventually(() -> assertThat(asked).exists());
        assertThat(birch.run("-n 1", NODE)).containsExactly("birch");
    }

    @Test
    void outputAndInputLoseNothingWhenTheConnectionBreaks() throws IOException {
        RunningCommand job = ash.start("-n 1", "cat");
        for (int line = 0; line < 20; line++) {
            String text = (line + " ").repeat(3000) + "\n";
            job.process.getOutputStream().write(text.getBytes(UTF_8));
            job.process.getOutputStream().flush();
            if (line % 4 == 1) birch.host.breakConnections();
            job.prints(text);
        }
        job.process.getOutputStream().close();

        assertThat(job.exits(0).lines()).isEmpty();
    }

    @Test
    void aRetryGetsItsInputAgain() throws IOException {
        PoolNode cedar = pool.add("cedar", 1);
        cedar.call(new Request.Pause(false), Long.class);
        RunningCommand job = ash.start(
                "-n 1 --retries 1", "read word; echo $POTLUCK_NODE $word; [ $POTLUCK_NODE = cedar ] || sleep 200");
        job.process.getOutputStream().write("hello\n".getBytes(UTF_8));
        job.process.getOutputStream().close();
        job.prints("birch hello\n");
        cedar.call(new Request.Resume(), Status.class);
        birch.call(new Request.Pause(true), Long.class);

        assertThat(job.exits(0).says("took the machine back").lines()).containsExactly("cedar hello");
    }

    @Test
    void whatAWorkerWroteComesBackWhenItsVolunteerTakesItBack() throws IOException {
        RunningCommand job = ash.start("-n 1", "echo half >saved; " + STAY).prints("up\n");
        birch.call(new Request.Pause(true), Long.class);

        job.exits(75).says("lost the node birch");
        assertThat(ash.directory.resolve("saved")).hasContent("half");
    }

    @Test
    void aWorkerThatCrashesIsNamed() throws IOException {
        RunningCommand job = ash.start("-n 1", "echo up; sleep 3").prints("up\n");
        birch.crash();

        job.exits(75).says("lost the node birch");
    }

    @Test
    void theJournalHasTheWholeRequestAndGoesWithTheJob() throws IOException {
        ash.variables.put("TOKEN", "a secret");
        String job = ash.detach("-n 5", "echo it's");
        Path journal = ash.home.jobsDir().resolve(job).resolve("journal");
        assertThat(journal).content().contains("a secret");
        assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(journal)))
                .isEqualTo("rw-------");
        ash.crash();
        Files.writeString(journal, "\n{\"type\":\"Placed\",\"att", StandardOpenOption.APPEND);
        ash.restart();

        assertThat(ash.jobs()).singleElement().satisfies(back -> {
            assertThat(back.id().value()).isEqualTo(job);
            assertThat(back.state()).isEqualTo("waiting");
        });
        ash.cancel(job);
        assertThat(ash.await(job).state()).isEqualTo("cancelled");
        assertThat(journal).doesNotExist();
    }

    @Test
    void killedWaitCommandsKeepNoThreadAndNoPlaceAtTheSocket() throws IOException {
        String job = ash.detach("-n 5", "true");
        // More than the socket serves at once.
        for (int i = 0; i < 2100; i++) {
            try (SocketChannel wait = ash.ask(new Request.Wait(job))) {
                assertThat(wait.read(ByteBuffer.allocate(1))).isOne();
            }
        }

        eventually(() -> assertThat(Thread.getAllStackTraces().values())
                .filteredOn(stack -> Stream.of(stack)
                        .anyMatch(frame -> frame.getClassName().startsWith("potluck.agent.control.Requests")))
                .isEmpty());
        ash.cancel(job);
    }
}
