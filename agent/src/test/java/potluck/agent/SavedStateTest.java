package potluck.agent;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import potluck.coordinator.output.SavedLog;
import potluck.core.JobId;
import potluck.core.NodeId;
import potluck.core.reservation.Limits;
import potluck.mesh.TestNodeInfo;
import potluck.mesh.identity.Credential;
import potluck.mesh.identity.Identity;
import potluck.mesh.identity.Invite;
import potluck.mesh.identity.Owner;
import potluck.mesh.identity.Policy;
import potluck.mesh.identity.PolicyStore;
import potluck.mesh.identity.SignedPolicy;
import potluck.mesh.membership.Roster;
import potluck.mesh.network.AddressBook;
import potluck.mesh.network.Contact;
import potluck.platform.Fixtures;
import potluck.platform.host.Endpoint;
import potluck.platform.settings.NetworkChoice;
import potluck.platform.settings.PeerAddress;
import potluck.platform.settings.Settings;
import potluck.platform.settings.SettingsFile;
import potluck.platform.state.Home;
import potluck.platform.state.StateFile;
import potluck.protocol.local.Guest;
import potluck.protocol.local.JobSummary;
import potluck.protocol.local.Recruit;
import potluck.recruit.Recruiter;
import potluck.worker.GuestLog;

/** Every later version must open what this one saved. Add fixtures for new formats; never change these. */
class SavedStateTest {
    private static final Path SAVED = Path.of("src/test/resources/saved-v1");
    private static final NodeId ASH = new NodeId("692df34a824ba8c5ca942ffd");

    private final Home home = Fixtures.homeIn(SAVED.resolve("home"));

    @Test
    void keysAndInvite() throws IOException {
        String text = Files.readString(SAVED.resolve("invite.txt"));
        Invite invite = Invite.parse(text);
        Identity identity = Identity.load(home).orElseThrow();

        assertThat(invite.pool()).isEqualTo("physics");
        assertThat(invite.addresses()).containsExactly(new PeerAddress("127.0.0.1", 17811));
        assertThat(identity.isFor(invite)).isTrue();
        assertThat(identity.credential()).isEqualTo(new Credential(ASH, "3df848fd84a19bd8067f6669"));
        assertThat(Identity.enrol(invite).credential().invite()).isEqualTo("6d44d67578ca43e341a05f2b");
        assertThat(Owner.load(home).orElseThrow().invite(invite.addresses()).encode())
                .isEqualTo(text.strip());
    }

    @Test
    void policy() {
        PolicyStore store = new PolicyStore(Identity.load(home).orElseThrow());
        store.offer(StateFile.read(home.policyFile(), SignedPolicy.class, "").orElseThrow());

        assertThat(store.current())
                .isEqualTo(new Policy(
                        2, ASH, new Limits(16, 0, 0, 0, 0), Map.of(), Map.of(), List.of(), false, Map.of(), Map.of()));
    }

    @Test
    void settingsAndMemory() {
        Settings settings = SettingsFile.read(home.settingsFile()).settings();

        assertThat(settings.listen()).contains(NetworkChoice.parse("127.0.0.1"));
        assertThat(settings.port()).contains(17811);
        assertThat(settings.name()).contains("ash");
        assertThat(settings.slots()).contains(1);
        assertThat(settings.tags()).containsExactly("room-12");
        assertThat(StateFile.read(home.nodeFile(), NodeMemory.class, ""))
                .contains(new NodeMemory("ash", "ash", 1, 17811, false));
    }

    @Test
    void peersAndGuests() {
        AddressBook book = new AddressBook();
        book.load(home.peersFile());

        assertThat(book.all())
                .containsExactly(new Contact(
                        new NodeId("3fb5552387c2bde37a502034"),
                        "birch",
                        "6d44d67578ca43e341a05f2b",
                        List.of(new Endpoint("127.0.0.1", 17812))));
        assertThat(new GuestLog(Fixtures.SCHEDULER, home.guestsFile()).all())
                .containsExactly(
                        new Guest(new JobId("5c01e7aa"), "birch", "ada", "hello", 2, 1798203261000L, 1798203262000L));
    }

    @Test
    void recruits() {
        // Until it is started, it asks no batch system and retires no invite.
        Recruiter recruiter = new Recruiter(Fixtures.SCHEDULER, home, new Roster(TestNodeInfo.node("ash", 1)), null);
        assertThat(recruiter.list(false))
                .containsExactly(new Recruit("slurm-7_0", "slurm", "7_0", "left", "h2", "", new JobId("34823d48")));
    }

    @Test
    void jobRecordAndLog() throws IOException, InterruptedException {
        Path directory = home.jobsDir().resolve("ad4860d8");

        assertThat(StateFile.read(directory.resolve("record.json"), JobSummary.class, ""))
                .contains(new JobSummary(
                        new JobId("ad4860d8"),
                        "done",
                        1,
                        "ash",
                        "root",
                        "sh",
                        0,
                        "/tmp/ash/cache/v1/jobs/ad4860d8-1-37996787849ca400/hostfile",
                        List.of(new JobSummary.Place("ash", 1, "local")),
                        null,
                        null,
                        null,
                        1798203260050L,
                        1798203260210L,
                        1798203260470L,
                        null,
                        0,
                        null));
        assertThat(SavedLog.replay(directory)).containsExactly("1hello\n", "2oops\n");
    }
}
