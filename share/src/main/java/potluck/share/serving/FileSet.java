package potluck.share.serving;

import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import potluck.platform.lasting.LastingMap;
import potluck.protocol.files.FileStatus;

/** Some files, whatever their names, of which the next agent knows too. Any thread may call it. */
final class FileSet {
    private final LastingMap notes;
    private final String name;
    private final Set<FileIdentity> files = ConcurrentHashMap.newKeySet();

    /** Its notes' keys begin with {@code name}. */
    FileSet(LastingMap notes, String name) {
        this.notes = notes;
        this.name = name;
        notes.all(name).keySet().forEach(key -> files.add(FileIdentity.ofKey(key)));
    }

    boolean has(FileStatus file) {
        return files.contains(FileIdentity.of(file));
    }

    void add(FileStatus file) {
        FileIdentity identity = FileIdentity.of(file);
        if (!files.add(identity)) return;
        notes.put(name + identity.key());
        notes.commit();
    }

    void remove(FileStatus file) {
        remove(FileIdentity.of(file));
    }

    private void remove(FileIdentity identity) {
        files.remove(identity);
        notes.remove(name + identity.key());
        notes.commit();
    }

    void clear() {
        files.forEach(this::remove);
    }
}
