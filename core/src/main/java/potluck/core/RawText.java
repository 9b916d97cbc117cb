package potluck.core;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.CharsetDecoder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * Arguments and variables are bytes, which need not be UTF-8. This turns them into strings and back with no
 * loss: a stray byte becomes a lone surrogate.
 */
public final class RawText {
    private static final int ESCAPE = 0xdc00;

    private RawText() {}

    /** Of the bytes that remain in a buffer that has an array. */
    public static String decode(ByteBuffer bytes) {
        return decode(bytes.array(), bytes.arrayOffset() + bytes.position(), bytes.remaining());
    }

    public static String decode(byte[] bytes, int offset, int length) {
        String plain = new String(bytes, offset, length, UTF_8);
        if (plain.indexOf('\uFFFD') < 0) return plain;
        CharsetDecoder decoder = UTF_8.newDecoder();
        ByteBuffer in = ByteBuffer.wrap(bytes, offset, length);
        CharBuffer out = CharBuffer.allocate(length);
        while (decoder.decode(in, out, true).isError()) out.put((char) (ESCAPE + (in.get() & 0xff)));
        return out.flip().toString();
    }

    /** Whether it has no stray byte. */
    public static boolean isUnicode(String text) {
        return new String(text.getBytes(UTF_8), UTF_8).equals(text);
    }

    public static byte[] encode(String text) {
        if (isUnicode(text)) return text.getBytes(UTF_8);
        ByteBuffer out = ByteBuffer.allocate(3 * text.length());
        text.codePoints().forEach(c -> {
            if (c < 0x80) out.put((byte) c);
            else if (c >= ESCAPE + 0x80 && c <= ESCAPE + 0xff) out.put((byte) (c - ESCAPE));
            else out.put(Character.toString(c).getBytes(UTF_8));
        });
        return Arrays.copyOf(out.array(), out.position());
    }

    /** Splits words that each end in a zero byte, as in {@code /proc/self/cmdline}. */
    public static List<String> words(byte[] bytes) {
        List<String> words = new ArrayList<>();
        int start = 0;
        for (int i = 0; i < bytes.length; i++) {
            if (bytes[i] != 0) continue;
            words.add(decode(bytes, start, i - start));
            start = i + 1;
        }
        return words;
    }
}
