package potluck.share;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import potluck.share.content.Manifest;

/** What a later agent needs to know of a job's directory on this worker. {@code work} is what that began with. */
record JobNote(String ticketId, String label, Manifest work) {
    /** In the job's scratch space, where the job cannot see it. */
    static final String NAME = "note";

    void write(Path file) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        DataOutputStream out = new DataOutputStream(bytes);
        out.writeUTF(ticketId);
        out.writeUTF(label);
        out.write(work.encode());
        Files.write(file, bytes.toByteArray());
    }

    static JobNote read(Path file) throws IOException {
        DataInputStream in = new DataInputStream(new ByteArrayInputStream(Files.readAllBytes(file)));
        return new JobNote(in.readUTF(), in.readUTF(), Manifest.decode(in.readAllBytes()));
    }
}
