package potluck.platform.settings;

import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;

/** The text of a file that a person has saved. */
public final class EditedText {
    private EditedText() {}

    /** Takes what Windows editors and web pages leave behind: byte-order marks, UTF-16 and odd spaces. */
    public static String decode(byte[] bytes) {
        boolean utf16 = bytes.length >= 2 && (bytes[0] & 0xfe) == 0xfe && (bytes[1] & 0xfe) == 0xfe;
        return new String(bytes, utf16 ? UTF_16 : UTF_8)
                .replaceAll("[\\uFEFF\\u200B\\u001A]", "")
                .replace('\u00a0', ' ');
    }
}
