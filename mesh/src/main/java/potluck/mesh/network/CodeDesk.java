package potluck.mesh.network;

import java.io.Closeable;
import java.io.IOException;
import java.net.InetAddress;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import potluck.mesh.identity.JoinCode;
import potluck.mesh.network.CodeExchange.Answer;
import potluck.mesh.network.CodeExchange.Verdict;
import potluck.platform.time.Scheduler;

/** Hands the invite to those who know the code, while there is one. Wrong tries slow down only the address that they come from. */
public final class CodeDesk implements Closeable {
    public static final Duration LONGEST = Duration.ofHours(2);

    static final int FREE_TRIES = 10;
    static final long MILLIS_PER_TRY = 3000;
    // More than one address can make in the longest time. All of them together guess right once in 3,000 codes.
    private static final int MOST_WRONG_TRIES = 5000;
    private static final Duration BETWEEN_BEACONS = Duration.ofMillis(500);

    private final class Open {
        final JoinCode code = JoinCode.random();
        final long endsAtMillis;
        final Supplier<Optional<String>> invite;
        final Beacon beacon;
        // For each address, when it will have all its free tries again.
        final Map<InetAddress, Long> forgivenAtMillis = new HashMap<>();
        Scheduler.Timer beacons = () -> {};
        int wrongTries;

        Open(Duration lifetime, Supplier<Optional<String>> invite) {
            endsAtMillis = scheduler.millis() + lifetime.toMillis();
            this.invite = invite;
            beacon = new Beacon(code.beaconKey(), transport.network(), transport.scope(), scheduler);
        }

        boolean isOver() {
            return scheduler.millis() >= endsAtMillis || wrongTries >= MOST_WRONG_TRIES;
        }
    }

    private final Transport transport;
    private final Scheduler scheduler;
    private @Nullable Open open;

    public CodeDesk(Transport transport, Scheduler scheduler) {
        this.transport = transport;
        this.scheduler = scheduler;
        transport.links().handleNewcomers(this::serve);
    }

    /** It takes the place of any earlier code. {@code invite} is empty once that has been retired. */
    public synchronized JoinCode open(Duration lifetime, Supplier<Optional<String>> invite) {
        close();
        Open fresh = new Open(lifetime, invite);
        open = fresh;
        fresh.beacon.start(endpoint -> {});
        fresh.beacons = scheduler.every(BETWEEN_BEACONS, this::announce);
        return fresh.code;
    }

    private synchronized @Nullable Open current() {
        if (open != null && open.isOver()) close();
        return open;
    }

    private void announce() {
        Open now = current();
        if (now != null)
            now.beacon.announce(transport.scope().forAgents(transport.network().interfaces()), transport.port());
    }

    private void serve(CodeExchange exchange, InetAddress from) throws IOException {
        int number = exchange.awaitNumber();
        Open now = current();
        if (now == null || now.code.number() != number) exchange.refuse();
        else exchange.answer(now.code, isRight -> judge(now, from, isRight));
    }

    private synchronized Answer judge(Open code, InetAddress from, BooleanSupplier isRight) {
        Optional<String> invite = code.invite.get().filter(any -> code.equals(current()));
        if (invite.isEmpty()) return new Answer(Verdict.NO_SUCH_CODE, null);
        long now = scheduler.millis();
        long forgivenAt = Math.max(now, code.forgivenAtMillis.getOrDefault(from, now));
        if (forgivenAt - now > (FREE_TRIES - 1) * MILLIS_PER_TRY) return new Answer(Verdict.TOO_MANY_TRIES, null);
        if (isRight.getAsBoolean()) return new Answer(Verdict.RIGHT, invite.get());
        code.forgivenAtMillis.put(from, forgivenAt + MILLIS_PER_TRY);
        code.wrongTries++;
        return new Answer(Verdict.WRONG, null);
    }

    @Override
    public synchronized void close() {
        if (open == null) return;
        open.beacons.cancel();
        open.beacon.close();
        open = null;
    }
}
