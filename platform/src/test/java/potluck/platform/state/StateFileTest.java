package potluck.platform.state;

import static org.assertj.core.api.Assertions.assertThat;
import static potluck.platform.Fixtures.failureOf;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import potluck.platform.Fixtures;
import potluck.platform.host.SystemFiles;

class StateFileTest {
    record Note(String text) {}

    @TempDir
    Path temp;

    @Test
    void isPrivateVersionedAndLeavesNoDraft() throws IOException {
        Path file = temp.resolve("state/note.json");
        StateFile.write(file, new Note("old"));
        StateFile.write(file, new Note("new"));

        assertThat(file).hasContent("{\"version\":1,\"text\":\"new\"}");
        assertThat(StateFile.read(file, Note.class, "")).contains(new Note("new"));
        assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(file)))
                .isEqualTo("rw-------");
        assertThat(SystemFiles.list(file.getParent())).containsExactly(file);
    }

    @Test
    void aNewerFileSaysToUpgrade() throws IOException {
        Path file = Fixtures.put(temp, "note.json", "{\"version\":2,\"text\":[]}");

        assertThat(failureOf(() -> StateFile.read(file, Note.class, "delete it"))
                        .remedy())
                .isEqualTo("upgrade potluck on this machine");
    }

    @Test
    void aCutFileFailsUnlessItCanBeLearnedAgain() throws IOException {
        Path file = Fixtures.put(temp, "note.json", "{\"version\":1,\"te");

        assertThat(failureOf(() -> StateFile.read(file, Note.class, "delete it"))
                        .remedy())
                .isEqualTo("delete it");
        assertThat(StateFile.readIfSound(file, Note.class)).isEmpty();
    }
}
