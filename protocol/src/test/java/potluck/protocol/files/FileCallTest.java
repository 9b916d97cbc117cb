package potluck.protocol.files;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HashSet;
import java.util.Set;
import org.junit.jupiter.api.Test;
import potluck.protocol.FrameStream;

class FileCallTest {
    private static byte[] bytesOf(FileCall call) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        call.writeTo(new FrameStream(InputStream.nullInputStream(), bytes));
        return bytes.toByteArray();
    }

    private static FileCall callIn(byte[] bytes) throws IOException {
        return FileCall.read(
                new FrameStream(new ByteArrayInputStream(bytes), OutputStream.nullOutputStream()), FileCall.newFrame());
    }

    @Test
    void everyOperationIsReadAsItWasWritten() throws IOException {
        Set<Class<?>> seen = new HashSet<>();
        for (char code : "slkavocdyhmutrwpgnfxOLTWEKHPQC".toCharArray()) {
            FileOperation operation = new FileOperation.Encoded(code, 11, 22, 33, 44).decode();
            seen.add(operation.getClass());
            FileCall call = FileCall.of(operation, FileCall.Target.ofPath("a/b", 7))
                    .named("c")
                    .to("d", "e")
                    .with(ByteBuffer.wrap(new byte[] {1, 0, 2}))
                    .numbered(55);
            assertThat(callIn(bytesOf(call))).isEqualTo(call);
        }
        assertThat(seen).containsExactlyInAnyOrder(FileOperation.class.getPermittedSubclasses());
    }

    @Test
    void numbersLieWhereTheNativeProgramReadsThem() throws IOException {
        byte[] bytes = bytesOf(FileCall.of(new FileOperation.Change(1, 2, 3, 4), FileCall.Target.ofPath("a", 7))
                .numbered(9));
        long[] numbers = new long[7];
        ByteBuffer.wrap(Arrays.copyOfRange(bytes, 5, bytes.length))
                .asLongBuffer()
                .get(numbers);
        assertThat((char) bytes[0]).isEqualTo('t');
        assertThat(numbers).containsExactly(-1, 7, 9, 1, 2, 3, 4);

        bytes[0] = '?';
        assertThatThrownBy(() -> callIn(bytes)).isInstanceOf(ProtocolException.class);
    }
}
