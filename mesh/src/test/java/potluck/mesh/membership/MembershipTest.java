package potluck.mesh.membership;

import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static potluck.mesh.membership.TestPool.awaitSettled;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import potluck.core.reservation.Limits;
import potluck.mesh.TestNetwork;
import potluck.mesh.identity.Policy;
import potluck.mesh.membership.TestPool.Node;
import potluck.platform.Fixtures;
import potluck.platform.settings.PeerAddress;

/** Pools of real meshes. The tests mostly wait for JGroups' timeouts, so they run side by side. */
@Timeout(120)
@Execution(ExecutionMode.CONCURRENT)
class MembershipTest {
    private static final Duration PATIENCE = ofSeconds(30);

    // Shorter than it takes to find a dead member by its silence.
    private static final Duration PROMPTLY = ofSeconds(5);

    private final TestPool pool = new TestPool();

    @AfterEach
    void close() {
        pool.close();
    }

    private static Duration since(long nanos) {
        return Duration.ofNanos(System.nanoTime() - nanos);
    }

    @Test
    void aSplitPoolGoesOnAsTwoAndHeals() {
        List<Node> all = pool.form("ash", "birch", "cedar", "elm");
        Node elm = all.get(3);
        pool.network.split(all.get(2).host, elm.host);
        awaitSettled(PATIENCE, all.subList(0, 2));
        awaitSettled(PATIENCE, all.subList(2, 4));
        assertThat(elm.getsAnswerFrom(all.get(2))).isTrue();
        elm.roster.changeSelf(self -> self.lending(7, NodeInfo.READY));
        Node fir = pool.prepare("fir").enter(all.get(0));

        pool.network.heal();
        awaitSettled(ofSeconds(15), List.of(all.get(0), all.get(1), all.get(2), elm, fir));
        assertThat(fir.roster.find(elm.id).orElseThrow().slots()).isEqualTo(7);
    }

    @Test
    void aNewcomerWaitsForAFirstHandshakeThatIsSlow() {
        Node ash = pool.form("ash").get(0);
        Node birch = pool.prepare("birch");
        birch.host.delay(Duration.ofMillis(2900));
        CompletableFuture.delayedExecutor(4, TimeUnit.SECONDS).execute(() -> birch.host.delay(Duration.ZERO));

        assertThat(birch.enter(ash).names()).contains("ash");
    }

    @Test
    void aNewcomerIsOfUseAtOnceThoughTheCoordinatorHasJustVanished() {
        List<Node> all = pool.form("ash", "birch", "cedar");
        Node birch = all.get(1);
        Node cedar = all.get(2);
        all.get(0).powerOff();
        long start = System.nanoTime();

        Node elm = pool.prepare("elm").enter(birch);

        assertThat(since(start)).isLessThan(ofSeconds(5));
        await().atMost(ofSeconds(2))
                .until(() -> cedar.names().contains("elm") && elm.names().contains("cedar"));
        assertThat(cedar.getsAnswerFrom(elm)).isTrue();
        assertThat(cedar.roster.outsideView()).extracting(NodeInfo::name).containsExactly("elm");
        awaitSettled(PATIENCE, List.of(birch, cedar, elm));
        assertThat(List.of(birch, cedar, elm))
                .allSatisfy(node -> assertThat(node.departures).isSubsetOf(all.get(0).id));
    }

    @Test
    void aMachineThatOnlyTheOthersGaveUpOnComesBack() {
        List<Node> all = pool.form("ash", "birch", "cedar");
        all.get(2).host.unplug();
        await().atMost(PATIENCE).until(() -> all.get(0).names().size() == 2);
        all.get(2).host.plug();
        awaitSettled(PATIENCE, all);
        assertThat(all.get(1).getsAnswerFrom(all.get(2))).isTrue();
    }

    @Test
    void aNodeWithALongRoundTripMergesBack() {
        List<Node> all = pool.form("ash", "birch");
        Node birch = all.get(1);
        pool.network.split(birch.host);
        all.forEach(node -> awaitSettled(PATIENCE, List.of(node)));

        birch.host.delay(Duration.ofMillis(300));
        pool.network.heal();

        awaitSettled(ofSeconds(45), all);
    }

    @Test
    void aRestartedCoordinatorIsListedOnce() {
        List<Node> all = pool.form("ash", "birch", "cedar");
        all.get(0).host.kill();

        Node again = pool.copy(all.get(0), all.get(0).host).enter(all.get(1));

        await().atMost(PROMPTLY)
                .untilAsserted(() -> assertThat(all.get(2).roster.others())
                        .containsExactlyInAnyOrder(
                                again.roster.self(), all.get(1).roster.self()));
        assertThat(all.get(2).getsAnswerFrom(again)).isTrue();
        awaitSettled(PATIENCE, List.of(again, all.get(1), all.get(2)));
    }

    @Test
    void changesSpreadAndANodeThatStopsIsGoneAtOnce() {
        List<Node> all = pool.form("ash", "birch", "cedar");
        Node birch = all.get(1);
        Node cedar = all.get(2);

        birch.roster.changeSelf(self -> self.lending(1, NodeInfo.PAUSED));
        await().atMost(PROMPTLY)
                .until(() -> !cedar.roster.find(birch.id).orElseThrow().isReady());

        Policy strict = Policy.first(all.get(0).id).withLimits(new Limits(2, 3, 4000, 0, 0));
        all.get(0).policy.offer(pool.owner.sign(strict));
        all.get(0).stop();
        awaitSettled(PROMPTLY, List.of(birch, cedar));
        assertThat(cedar.policy.current()).isEqualTo(strict);
    }

    @Test
    void inAnIdlePoolOnlyTheCoordinatorTalksToEveryone() {
        List<Node> all = pool.form("a", "b", "c", "d", "e", "f", "g", "h");
        TestNetwork.Host coordinator = all.get(0).host;
        TestNetwork.Host member = all.get(2).host;

        // It may take a second try, since the last join has its echoes.
        await().atMost(PATIENCE).untilAsserted(() -> {
            long coordinatorBefore = coordinator.bytesSent();
            long memberBefore = member.bytesSent();
            await().pollDelay(ofSeconds(6)).until(() -> coordinator.bytesSent() > coordinatorBefore);
            assertThat(member.bytesSent() - memberBefore)
                    .isBetween(1L, (coordinator.bytesSent() - coordinatorBefore) / 4);
        });
        assertThat(all).allSatisfy(node -> assertThat(node.departures).isEmpty());
    }

    @Test
    void aNodeThatNobodyCanDialIsAFullMember() {
        List<Node> all = pool.form("ash", "birch");
        Node hidden = pool.prepare("cedar");
        hidden.host.blockInbound();
        hidden.enter(all.get(0));
        awaitSettled(PATIENCE, List.of(all.get(0), all.get(1), hidden));
        List<String> heard = new CopyOnWriteArrayList<>();
        var topic = new Messenger.Topic<>("note", String.class);
        hidden.membership.messenger().listen(topic, (from, note) -> heard.add(from + " " + note));

        all.get(1).membership.messenger().send(hidden.id, topic, "hello");

        await().atMost(PROMPTLY).until(() -> heard.equals(List.of(all.get(1).id + " hello")));
    }

    @Test
    void askingAllGivesTheAnswersOfThoseThatAreThere() {
        List<Node> all = pool.form("ash", "birch", "cedar");
        Node ash = all.get(0);
        List<NodeInfo> nodes = ash.roster.all();
        String longText = "x".repeat(100_000);
        all.get(1).powerOff();

        assertThat(ash.membership.messenger().askAll(nodes, TestPool.ECHO, longText, ofSeconds(3)))
                .containsOnlyKeys(ash.id, all.get(2).id)
                .containsEntry(all.get(2).id, longText);
    }

    @Test
    void anEvictedNodeIsToldAndStaysOut() {
        List<Node> all = pool.form("ash", "birch", "cedar");
        Node cedar = all.get(2);

        all.get(0).policy.offer(pool.owner.sign(Policy.first(all.get(0).id).evicting(cedar.id, "cedar")));

        assertThat(cedar.membership.ousted().thenApply(failure -> failure.cause()))
                .succeedsWithin(PROMPTLY)
                .isEqualTo("the pool's owner or staff evicted it");
        await().atMost(PROMPTLY).until(() -> all.get(1).names().equals(List.of("birch", "ash")));
        cedar.stop();
        Node again = pool.copy(cedar, cedar.host);
        assertThat(Fixtures.failureOf(() -> again.enter(all.get(1))).cause()).contains("evicted");
        awaitSettled(PATIENCE, all.subList(0, 2));
    }

    @Test
    void nodesThatTakeOneNameAtOnceEndUpWithTwo() {
        Node ash = pool.form("ash").get(0);
        List<Node> twins = List.of(pool.prepare("pc"), pool.prepare("pc"));
        twins.forEach(twin -> twin.membership.survey(List.of(PeerAddress.of(ash.endpoint())), true));

        twins.forEach(twin -> twin.membership.enter("pc", () -> 0));

        await().atMost(PATIENCE)
                .untilAsserted(() -> assertThat(List.of(ash, twins.get(0), twins.get(1)))
                        .allSatisfy(node -> assertThat(node.names()).containsExactlyInAnyOrder("ash", "pc", "pc-2")));
    }

    @Test
    void aCloneIsTurnedAwayAndTheOriginalStays() {
        List<Node> all = pool.form("ash", "birch");
        Node clone = pool.copy(all.get(1), pool.network.host());

        assertThat(Fixtures.failureOf(() -> clone.enter(all.get(0))).problem())
                .contains("a copy of birch", all.get(1).endpoint().toString());
        assertThat(all.get(0).getsAnswerFrom(all.get(1))).isTrue();
        assertThat(all.get(1).membership.ousted()).isNotDone();
    }

    @Test
    void aJoinThatFindsNobodySaysWhatItTried() {
        Node stopped = pool.form("ash").get(0);
        stopped.stop();
        Node unplugged = pool.prepare("birch");
        unplugged.host.unplug();

        assertThat(Fixtures.failureOf(() -> pool.prepare("cedar").enter(stopped, unplugged))
                        .cause())
                .contains(stopped.endpoint() + ": no agent listens there", unplugged.endpoint() + ": no answer");
    }
}
