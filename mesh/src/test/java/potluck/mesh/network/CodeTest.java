package potluck.mesh.network;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.Socket;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import potluck.mesh.identity.JoinCode;
import potluck.mesh.network.CodeExchange.Answer;
import potluck.mesh.network.CodeExchange.Verdict;
import potluck.platform.host.Endpoint;

class CodeTest extends WithTransports {
    private static final Duration LIFETIME = Duration.ofMinutes(10);

    private final AtomicReference<Optional<String>> invite = new AtomicReference<>(Optional.of("the invite"));
    private JoinCode code;

    @BeforeEach
    void openCode() {
        code = new CodeDesk(ash.transport, threads).open(LIFETIME, invite::get);
    }

    private Answer ask(Node from, JoinCode typed) throws IOException {
        try (Socket socket =
                from.host.network().connect(new Endpoint(ash.host.address(), ash.transport.port()), PATIENCE)) {
            return new CodeExchange(socket.getInputStream(), socket.getOutputStream()).ask(typed);
        }
    }

    @Test
    void oneTypistSlowsDownOnlyThemselves() throws IOException {
        JoinCode wrong = new JoinCode(code.number(), List.of("not", "the", "words"));
        List<Answer> answers = new ArrayList<>();
        do answers.add(ask(birch, wrong));
        while (answers.get(answers.size() - 1).verdict() == Verdict.WRONG && answers.size() < 50);
        assertThat(answers)
                .hasSizeGreaterThan(CodeDesk.FREE_TRIES)
                .extracting(Answer::invite)
                .containsOnlyNulls();
        assertThat(answers.get(answers.size() - 1).verdict()).isEqualTo(Verdict.TOO_MANY_TRIES);

        assertThat(ask(newNode(), code).invite()).isEqualTo("the invite");
        clock.skip(Duration.ofMillis(CodeDesk.MILLIS_PER_TRY));
        assertThat(ask(birch, code).invite()).isEqualTo("the invite");
        birch.workingStream(ash).close();
    }

    @Test
    void aCodeEndsWithItsTimeAndWithItsInvite() throws IOException {
        assertThat(ask(birch, new JoinCode(code.number() + 1, code.words())).verdict())
                .isEqualTo(Verdict.NO_SUCH_CODE);
        Optional<String> before = invite.getAndSet(Optional.empty());
        assertThat(ask(birch, code).verdict()).isEqualTo(Verdict.NO_SUCH_CODE);
        invite.set(before);
        assertThat(ask(birch, code).verdict()).isEqualTo(Verdict.RIGHT);
        clock.skip(LIFETIME);
        assertThat(ask(birch, code).verdict()).isEqualTo(Verdict.NO_SUCH_CODE);
    }
}
