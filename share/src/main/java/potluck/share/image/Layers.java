package potluck.share.image;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveInputStream;
import org.jspecify.annotations.Nullable;
import potluck.core.RawText;
import potluck.protocol.files.FileCall;

/** Lays tar archives over each other in memory, as the layers of a container are. Only their files' bytes go to the disk, into the image's one file. */
final class Layers {
    private static final int MOST_ENTRIES = 600_000;
    private static final int MOST_LINKS = 40;
    private static final int MOST_NAME_BYTES = 255;
    private static final String WHITEOUT = ".wh.";
    private static final String OPAQUE = ".wh..wh..opq";

    /** A directory unless it has {@code entry}. */
    private static final class Node {
        final Map<String, Node> children;
        final @Nullable ImageEntry entry;
        long modified;
        // The last that has named it, or something in it.
        int layer;

        Node(@Nullable ImageEntry entry, int layer) {
            this.entry = entry;
            this.layer = layer;
            children = entry == null ? new HashMap<>() : Map.of();
        }
    }

    private final ImageWriter writer;
    private final Node top = new Node(null, 0);
    private int layer;
    private int entries;

    Layers(ImageWriter writer) {
        this.writer = writer;
    }

    /** Reads {@code tar} to its end. */
    void add(InputStream tar) throws IOException {
        layer++;
        TarArchiveInputStream in = new TarArchiveInputStream(tar, ISO_8859_1.name());
        for (TarArchiveEntry next = in.getNextEntry(); next != null; next = in.getNextEntry()) {
            if (++entries > MOST_ENTRIES) throw new IOException("it has more than " + MOST_ENTRIES + " files");
            add(next, in);
        }
        tar.transferTo(OutputStream.nullOutputStream());
    }

    /** A header's own name comes as bytes. One from an extended header is text already. */
    private static String raw(String text) {
        if (!ISO_8859_1.newEncoder().canEncode(text)) return text;
        byte[] bytes = text.getBytes(ISO_8859_1);
        String decoded = RawText.decode(bytes, 0, bytes.length);
        return RawText.isUnicode(decoded) ? decoded : text;
    }

    private static List<String> namesIn(String path) throws IOException {
        List<String> names = Stream.of(path.split("/", -1))
                .filter(name -> !name.matches("\\.?"))
                .toList();
        if (names.contains("..")) throw new IOException("its path " + path + " leads outside it");
        if (path.contains("\0")
                || RawText.encode(path).length >= FileCall.MAX_PATH_BYTES
                || names.stream().anyMatch(name -> RawText.encode(name).length > MOST_NAME_BYTES))
            throw new IOException("it has a name that no file can have");
        return names;
    }

    private void add(TarArchiveEntry header, InputStream body) throws IOException {
        List<String> names = namesIn(raw(header.getName()));
        if (names.isEmpty()) return;
        String name = names.get(names.size() - 1);
        List<Node> way = directory(names.subList(0, names.size() - 1));
        Node parent = way.get(way.size() - 1);
        long modified = header.getLastModifiedTime().to(TimeUnit.NANOSECONDS);
        if (name.equals(OPAQUE)) {
            dropEarlier(parent);
        } else if (name.startsWith(WHITEOUT)) {
            parent.children.computeIfPresent(
                    name.substring(WHITEOUT.length()), (any, node) -> node.layer == layer ? node : null);
        } else if (header.isDirectory()) {
            Node directory = parent.children.compute(
                    name, (any, node) -> node != null && node.entry == null ? node : new Node(null, layer));
            directory.layer = layer;
            directory.modified = modified;
        } else if (header.isSymbolicLink()) {
            parent.children.put(name, new Node(writer.link(name, modified, targetOf(header, way.size() - 1)), layer));
        } else if (header.isLink()) {
            parent.children.put(name, new Node(linked(header).named(name), layer));
        } else if (header.isCharacterDevice() || header.isBlockDevice() || header.isFIFO()) {
            parent.children.remove(name);
        } else {
            parent.children.put(
                    name, new Node(writer.file(name, header.getMode(), modified, body, header.getRealSize()), layer));
        }
    }

    private void dropEarlier(Node directory) {
        if (directory.entry != null) return;
        directory.children.values().removeIf(node -> node.layer < layer);
        directory.children.values().forEach(this::dropEarlier);
    }

    /** An absolute one begins at the image's top. */
    private static String targetOf(TarArchiveEntry link, int depth) throws IOException {
        String target = raw(link.getLinkName());
        if (target.isEmpty() || target.contains("\0") || RawText.encode(target).length >= FileCall.MAX_PATH_BYTES)
            throw new IOException("its link " + link.getName() + " leads nowhere");
        int level = target.startsWith("/") ? 0 : depth;
        for (String name : target.split("/", -1)) {
            level += name.equals("..") ? -1 : name.matches("\\.?") ? 0 : 1;
            if (level < 0) throw new IOException("its link " + link.getName() + " leads outside it, to " + target);
        }
        return target;
    }

    private ImageEntry linked(TarArchiveEntry link) throws IOException {
        List<String> names = namesIn(raw(link.getLinkName()));
        List<Node> way = directory(names.subList(0, Math.max(0, names.size() - 1)));
        Node other = names.isEmpty() ? null : way.get(way.size() - 1).children.get(names.get(names.size() - 1));
        if (other == null || other.entry == null)
            throw new IOException("its link " + link.getName() + " leads outside it, to " + link.getLinkName());
        return other.entry;
    }

    /** The directories from the top to that one. It follows the image's own links, and makes what is missing. */
    private List<Node> directory(List<String> names) throws IOException {
        List<Node> way = new ArrayList<>(List.of(top));
        Deque<String> left = new ArrayDeque<>(names);
        for (int followed = 0; !left.isEmpty(); ) {
            String name = left.pop();
            if (name.equals("..") && way.size() > 1) way.remove(way.size() - 1);
            if (name.matches("\\.{0,2}")) continue;
            Node next = way.get(way.size() - 1).children.computeIfAbsent(name, any -> new Node(null, layer));
            if (next.entry == null) {
                next.layer = layer;
                way.add(next);
                continue;
            }
            String target = next.entry.target();
            if (target.isEmpty() || ++followed > MOST_LINKS)
                throw new IOException("its " + String.join("/", names) + " is not a directory");
            if (target.startsWith("/")) way.subList(1, way.size()).clear();
            String[] parts = target.split("/", -1);
            for (int i = parts.length - 1; i >= 0; i--) left.push(parts[i]);
        }
        return way;
    }

    ImageEntry finish() throws IOException {
        if (entries == 0) throw new IOException("it holds no files");
        return write("", top);
    }

    private ImageEntry write(String name, Node node) throws IOException {
        if (node.entry != null) return node.entry;
        List<ImageEntry> children = new ArrayList<>();
        for (Map.Entry<String, Node> child : new TreeMap<>(node.children).entrySet())
            children.add(write(child.getKey(), child.getValue()));
        return writer.directory(name, node.modified, children);
    }
}
