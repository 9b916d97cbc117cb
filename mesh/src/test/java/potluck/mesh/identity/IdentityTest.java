package potluck.mesh.identity;

import static org.assertj.core.api.Assertions.assertThat;
import static potluck.platform.Fixtures.failureOf;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import potluck.platform.Fixtures;
import potluck.platform.state.Home;
import potluck.platform.state.StateFile;

class IdentityTest {
    private final Owner owner = Owner.create("physics");
    private final Identity identity = Identity.enrol(owner.invite(List.of()));

    @TempDir
    Path temp;

    @Test
    void isKeptWithoutTheInvitesSecret() throws IOException {
        Home home = Fixtures.homeIn(temp);
        assertThat(Identity.load(home)).isEmpty();
        StateFile.write(home.identityFile(), identity);

        assertThat(Identity.load(home)).contains(identity);
        assertThat(home.identityFile()).content().doesNotContain(owner.inviteSecret(), owner.secret());
        assertThat(identity.toString()).doesNotContain(identity.nodeSecret());
    }

    @Test
    void aDamagedFileIsReportedAndLeftAsItIs() throws IOException {
        Home home = Fixtures.homeIn(temp);
        StateFile.write(home.identityFile(), identity);
        String sound = Files.readString(home.identityFile());

        for (String damaged : List.of(
                "",
                "{}",
                "null",
                "\0".repeat(sound.length()),
                sound.substring(0, sound.length() / 2),
                sound.replace(identity.nodeSecret(), "00".repeat(32)),
                sound.replace(identity.inviteKey(), "zz"),
                sound.replace(identity.ownerKey(), ""))) {
            Files.writeString(home.identityFile(), damaged);
            assertThat(failureOf(() -> Identity.load(home)).cause()).contains("damaged");
            assertThat(Files.readString(home.identityFile())).isEqualTo(damaged);
        }
    }

    @Test
    void aDamagedOwnersKeyIsReportedToo() throws IOException {
        Home home = Fixtures.homeIn(temp);
        StateFile.write(home.ownerFile(), owner);
        Files.writeString(home.ownerFile(), Files.readString(home.ownerFile()).replace(owner.secret(), "abc"));

        assertThat(failureOf(() -> Owner.load(home)).cause()).contains("damaged");
    }

    @Test
    void aPoolIsItsOwnersKeyNotItsName() {
        assertThat(identity.isFor(owner.withNewInvite().invite(List.of()))).isTrue();
        assertThat(identity.isFor(Owner.create("physics").invite(List.of()))).isFalse();
    }
}
