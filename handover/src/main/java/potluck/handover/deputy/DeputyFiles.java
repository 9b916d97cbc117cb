package potluck.handover.deputy;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import potluck.coordinator.software.SoftwareFinder;
import potluck.handover.files.TreeEntry;
import potluck.handover.files.TreeList;
import potluck.handover.files.TreeScan;
import potluck.handover.files.TreeWriter;
import potluck.handover.link.Wire;
import potluck.node.process.Sandbox;
import potluck.share.content.Disk;
import potluck.share.content.Stamp;

/** A deputy's side of the snapshot: all that it can write, which its submitter brings up to date and reads results from. */
final class DeputyFiles implements TreeScan.Selection {
    private static final Set<String> NOT_THE_USERS = Stream.concat(
                    SoftwareFinder.SYSTEM.stream(), Stream.of("/proc", "/sys", "/dev", Sandbox.ROOT))
            .collect(Collectors.toSet());

    private final Path lists;

    DeputyFiles(Path lists) {
        this.lists = lists;
    }

    @Override
    public TreeScan.Choice choose(String path, Stamp stamp) {
        return NOT_THE_USERS.contains(path) ? TreeScan.Choice.LEAVE : TreeScan.Choice.TAKE;
    }

    private void sendList(Wire wire) throws IOException {
        TreeScan.of(this, lists.resolve("own"), any -> {});
        wire.sendList(lists.resolve("own"));
    }

    private List<TreeEntry> receiveList(Wire wire) throws IOException {
        wire.receiveList(lists.resolve("theirs"));
        return new ArrayList<>(TreeList.load(lists.resolve("theirs")).values());
    }

    synchronized void receive(Wire wire) throws IOException {
        sendList(wire);
        List<TreeEntry> going = receiveList(wire);
        List<TreeEntry> coming = receiveList(wire);
        Collections.reverse(going);
        for (TreeEntry entry : going) {
            // A directory stays if a job has made something there, and so does each at the top.
            if (entry.isDirectory()) Disk.removeIfEmpty(place(entry.path()));
            else if (entry.path().lastIndexOf('/') > 0) Files.deleteIfExists(place(entry.path()));
        }
        for (TreeEntry entry : coming) {
            if (entry.path().lastIndexOf('/') > 0) TreeWriter.put(place(entry.path()), entry, wire.body());
        }
        TreeWriter.sync(lists);
        wire.send(true);
    }

    synchronized void send(Wire wire) throws IOException {
        sendList(wire);
        for (TreeEntry entry : receiveList(wire)) {
            InputStream file;
            try {
                file = Files.newInputStream(place(entry.path()), LinkOption.NOFOLLOW_LINKS);
            } catch (NoSuchFileException e) {
                wire.send(false);
                continue;
            }
            try (file) {
                wire.send(true);
                wire.sendBody(file, any -> {});
            }
        }
    }
}
