package potluck.agent.api;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;

/** What {@link Invocation#capture} writes for a made-up process. */
public final class CapturedInvocation {
    private CapturedInvocation() {}

    public static byte[] of(String count, String directory, String environment) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        FrameStream parts = new FrameStream(InputStream.nullInputStream(), bytes);
        for (String part : List.of(
                count,
                directory,
                "yes",
                "java\0run\0./a b\0\0",
                environment,
                "Name:\tjava\nUmask:\t0027\n",
                "Max stack size            8388608              unlimited            bytes\n")) parts.write('f', part);
        return bytes.toByteArray();
    }
}
