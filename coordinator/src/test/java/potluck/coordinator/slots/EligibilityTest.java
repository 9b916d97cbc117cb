package potluck.coordinator.slots;

import static org.assertj.core.api.Assertions.assertThat;
import static potluck.platform.Fixtures.failureOf;

import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import potluck.coordinator.plan.ProgramNeeds;
import potluck.core.Failure;
import potluck.core.JobId;
import potluck.core.reservation.Limits;
import potluck.dialect.Specs;
import potluck.mesh.TestNodeInfo;
import potluck.mesh.identity.Identity;
import potluck.mesh.identity.Owner;
import potluck.mesh.identity.Policy;
import potluck.mesh.identity.PolicyStore;
import potluck.mesh.membership.NodeInfo;
import potluck.mesh.membership.Roster;
import potluck.mesh.membership.Rosters;
import potluck.node.TestNetworks;

class EligibilityTest {
    private final Owner owner = Owner.create("physics");
    private final PolicyStore policy = new PolicyStore(Identity.enrol(owner.invite(List.of())));
    private final NodeInfo birch = new TestNodeInfo("birch", 2).tags("fast").build();
    private final Roster roster = Rosters.of(
            TestNodeInfo.node("ash", 1),
            birch,
            new TestNodeInfo("pi", 3).arch("aarch64").build());

    private Eligibility of(String options) throws IOException {
        return of(roster, options, new ProgramNeeds("x86_64", null, false, false, false, 0));
    }

    private Eligibility of(Roster roster, String options, ProgramNeeds needs) throws IOException {
        return new Eligibility(
                roster,
                policy,
                TestNetworks.chooser(roster, Map.of()),
                new JobId("0a1b2c3d"),
                Specs.of(List.of((options + " prog").split(" "))),
                needs,
                () -> false);
    }

    @Test
    void aNodeThatWouldLackFilesOrSoftwareTakesPartOnlyWhenAsked() throws IOException {
        Roster uneven = Rosters.of(
                TestNodeInfo.node("ash", 1),
                new TestNodeInfo("box", 2).withoutFuse().build(),
                new TestNodeInfo("pi", 3).arch("aarch64").build(),
                new TestNodeInfo("slurm-1", 4).withoutFuse().tags("slurm").build());
        ProgramNeeds script = new ProgramNeeds(null, null, false, false, true, 0);
        assertThat(of(uneven, "-n 1", script).skipped())
                .satisfiesExactlyInAnyOrder(
                        why -> assertThat(why).contains("box cannot show this machine's files", "/dev/fuse", "--copy"),
                        why -> assertThat(why).contains("pi is aarch64", "--no-software"));
        assertThat(of(uneven, "-n 1 --copy", script).skipped()).isEmpty();
        assertThat(of(uneven, "-n 1 --exclude box --no-software", new ProgramNeeds(null, null, false, false, false, 0))
                        .skipped())
                .isEmpty();
    }

    @Test
    void aNodeOfAnotherArchitectureIsSkippedAndSaysWhy() throws IOException {
        assertThat(of("-n 4").skipped())
                .containsExactly("pi is aarch64, and the program is for x86_64;"
                        + " it can take part if you run the source file, with --image and an offer for both");
    }

    @ParameterizedTest
    @CsvSource({
        "-n 4, true",
        "-n 5, false",
        "-n 3 --ranks-per-node 1, false",
        "-n 2 --cpus-per-rank 2, true",
        "-n 3 --cpus-per-rank 2, false",
        "-n 2 --tag fast, true",
        "-n 3 --tag fast, false",
        "-n 3 --exclude ash, false",
        "-n 1 --on pi, false"
    })
    void onlyFitAndChosenNodesCount(String options, boolean enough) throws IOException {
        assertThat(of(options).othersCanServe()).isEqualTo(enough);
    }

    @Test
    void aNodeThatFailedTheJobIsLeftOut() throws IOException {
        Eligibility eligibility = of("-n 3");
        eligibility.leaveOut(birch.id(), Failure.cannot("birch is behind NAT", "", ""));

        assertThat(eligibility.othersCanServe()).isFalse();
        assertThat(eligibility.skipped()).contains("birch is behind NAT");
    }

    @Test
    void aNodeThatTakesNoJobsNowIsNamed() throws IOException {
        Roster night = Rosters.of(TestNodeInfo.node("ash", 1), birch.lending(2, NodeInfo.PAUSED));
        assertThat(of(night, "-n 1 --on birch", new ProgramNeeds(null, null, false, false, false, 0))
                        .skipped())
                .containsExactly("birch is paused");
    }

    @Test
    void aMistypedNameGetsTheNearest() throws IOException {
        assertThat(of("-n 1 --on ash,brich").unknownNames())
                .containsExactly("no node is named brich now; the nearest is birch");
    }

    @ParameterizedTest
    @CsvSource({
        "-n 5, it has 5 ranks",
        "-n 4 --cpus-per-rank 2, it needs 8 slots",
        "-n 1 --time 2m, the longest run is 1m"
    })
    void whatThePolicyForbidsIsRefusedAtOnce(String options, String cause) throws IOException {
        policy.offer(owner.sign(Policy.first(birch.id()).withLimits(new Limits(4, 6, 60_000, 0, 0))));

        assertThat(failureOf(of(options)::checkPolicy).cause()).contains(cause);
    }
}
