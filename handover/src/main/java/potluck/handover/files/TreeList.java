package potluck.handover.files;

import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.ByteArrayInputStream;
import java.io.Closeable;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.ProtocolException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.security.DigestOutputStream;
import java.security.MessageDigest;
import java.util.Collection;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import potluck.platform.Digests;
import potluck.platform.host.DiskSync;
import potluck.platform.state.Home;

/** The entries of a tree, in {@link TreeEntry#ORDER}, in a file. A system has too many to hold in memory. */
public final class TreeList {
    /** Of those that are held in memory. */
    public static final int MOST_LOADED = 250_000;

    private static final int BUFFER_BYTES = 1 << 16;

    private TreeList() {}

    /** A file that is not there lists nothing. */
    public static final class Reader implements Closeable {
        private final DataInputStream in;
        private @Nullable TreeEntry next;

        public Reader(Path file) throws IOException {
            boolean isThere = Files.exists(file);
            in = new DataInputStream(
                    isThere
                            ? new BufferedInputStream(Files.newInputStream(file), BUFFER_BYTES)
                            : new ByteArrayInputStream(new byte[1]));
            next = in.readBoolean() ? TreeEntry.readFrom(in) : null;
        }

        /** Null at the end. */
        public @Nullable TreeEntry peek() {
            return next;
        }

        public @Nullable TreeEntry take() throws IOException {
            TreeEntry taken = next;
            if (taken == null) return null;
            next = in.readBoolean() ? TreeEntry.readFrom(in) : null;
            if (next != null && TreeEntry.ORDER.compare(taken.path(), next.path()) >= 0)
                throw new ProtocolException("a list of files is out of order");
            return taken;
        }

        /** Passes over all before that path. */
        public @Nullable TreeEntry seek(String path) throws IOException {
            while (next != null && !next.path().equals(path) && TreeEntry.ORDER.compare(next.path(), path) < 0) take();
            return next != null && next.path().equals(path) ? take() : null;
        }

        @Override
        public void close() throws IOException {
            in.close();
        }
    }

    /** The file is replaced only by {@link #finish}. */
    public static final class Writer implements Closeable {
        private final Path file;
        private final Path draft;
        private final DataOutputStream out;
        private final MessageDigest digest = Digests.newSha256();
        private final DataOutputStream digested = new DataOutputStream(
                new BufferedOutputStream(new DigestOutputStream(OutputStream.nullOutputStream(), digest)));

        public Writer(Path file) throws IOException {
            this.file = file;
            Home.makePrivate(Objects.requireNonNull(file.getParent()));
            draft = Path.of(file + ".new");
            out = new DataOutputStream(new BufferedOutputStream(Files.newOutputStream(draft), BUFFER_BYTES));
        }

        public void add(TreeEntry entry) throws IOException {
            out.writeBoolean(true);
            entry.writeTo(out);
            entry.withoutStamp().writeTo(digested);
        }

        /** Gives a hash that is the same for identical trees. */
        public String finish() throws IOException {
            out.writeBoolean(false);
            out.close();
            digested.close();
            DiskSync.force(draft);
            Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
            return HexFormat.of().formatHex(digest.digest());
        }

        @Override
        public void close() throws IOException {
            out.close();
            Files.deleteIfExists(draft);
        }
    }

    /** One of the two may be null. */
    public interface PairVisitor {
        void visit(String path, @Nullable TreeEntry one, @Nullable TreeEntry other) throws IOException;
    }

    /** Each path that either list has. */
    public static void compare(Path first, Path second, PairVisitor visitor) throws IOException {
        try (Reader one = new Reader(first);
                Reader other = new Reader(second)) {
            while (true) {
                TreeEntry left = one.peek();
                TreeEntry right = other.peek();
                if (left == null && right == null) return;
                String path = left != null && (right == null || TreeEntry.ORDER.compare(left.path(), right.path()) <= 0)
                        ? left.path()
                        : Objects.requireNonNull(right).path();
                visitor.visit(path, one.seek(path), other.seek(path));
            }
        }
    }

    public static Map<String, TreeEntry> load(Path file) throws IOException {
        Map<String, TreeEntry> all = new LinkedHashMap<>();
        try (Reader in = new Reader(file)) {
            for (TreeEntry entry = in.take(); entry != null; entry = in.take()) {
                if (all.size() == MOST_LOADED)
                    throw new IOException(
                            "the job's files and its own software are more than " + MOST_LOADED + " files");
                all.put(entry.path(), entry);
            }
        }
        return all;
    }

    /** {@code entries} may be in any order. */
    public static void save(Path file, Collection<TreeEntry> entries) throws IOException {
        try (Writer out = new Writer(file)) {
            for (TreeEntry entry : entries.stream()
                    .sorted(Comparator.comparing(TreeEntry::path, TreeEntry.ORDER))
                    .toList()) out.add(entry);
            out.finish();
        }
    }
}
