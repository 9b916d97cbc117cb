package potluck.protocol.files;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import potluck.core.RawText;

/**
 * Some of a directory's entries, without "." and "..".
 *
 * @param listing what to ask with for the next page, if there is {@code more}. Whoever stops early closes it as a handle.
 */
public record DirectoryPage(List<Entry> entries, boolean more, long listing) {
    /** {@code extra} is where a link leads. For a file of software it may be the hash of its first piece. */
    public record Entry(String name, FileStatus status, String extra) {}

    public static DirectoryPage in(FileReply reply) {
        ByteBuffer in = reply.data().duplicate();
        List<Entry> entries = new ArrayList<>();
        while (in.remaining() > Long.BYTES) {
            FileStatus status = FileStatus.readFrom(in);
            entries.add(new Entry(takeText(in), status, takeText(in)));
        }
        return new DirectoryPage(entries, reply.result() > 0, in.getLong());
    }

    private static String takeText(ByteBuffer in) {
        byte[] bytes = new byte[in.getChar()];
        in.get(bytes);
        return RawText.decode(bytes, 0, bytes.length);
    }

    public DirectoryPage with(Stream<Entry> others) {
        return new DirectoryPage(others.toList(), more, listing);
    }

    public FileReply toReply() {
        int most = entries.stream()
                .mapToInt(entry -> FileStatus.BYTES
                        + 4
                        + 3 * (entry.name().length() + entry.extra().length()))
                .sum();
        ByteBuffer out = ByteBuffer.allocate(most + Long.BYTES);
        for (Entry entry : entries) {
            entry.status().writeTo(out);
            for (String text : List.of(entry.name(), entry.extra())) {
                byte[] bytes = RawText.encode(text);
                out.putChar((char) bytes.length).put(bytes);
            }
        }
        return new FileReply(more ? 1 : 0, out.putLong(listing).flip());
    }
}
