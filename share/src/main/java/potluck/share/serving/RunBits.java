package potluck.share.serving;

import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import potluck.platform.lasting.LastingMap;
import potluck.protocol.files.FileStatus;

/** The files that workers have made executable, which only they see so. Any thread may call it. */
final class RunBits {
    private static final String NOTE = "x";

    private record Given(FileIdentity file, int bits, String path) {}

    private final LastingMap notes;
    private final Map<FileIdentity, Given> given = new ConcurrentHashMap<>();

    RunBits(LastingMap notes) {
        this.notes = notes;
        notes.allJson(NOTE, Given.class).values().forEach(each -> given.put(each.file(), each));
    }

    boolean isEmpty() {
        return given.isEmpty();
    }

    int bitsOf(FileStatus file) {
        Given found = given.get(FileIdentity.of(file));
        return found == null ? 0 : found.bits();
    }

    /** With no bits, it is forgotten. */
    void set(FileStatus status, int bits, String path) {
        FileIdentity file = FileIdentity.of(status);
        if (bits != 0) {
            given.put(file, new Given(file, bits, path));
            notes.putJson(NOTE + file.key(), new Given(file, bits, path));
        } else if (given.remove(file) != null) notes.remove(NOTE + file.key());
        notes.commit();
    }

    List<String> paths() {
        return given.values().stream().map(Given::path).toList();
    }
}
