package potluck.protocol;

import java.nio.ByteBuffer;

/**
 * Holds one frame after another, each of a few numbers and then bulk data. A new array for each would keep the garbage
 * collector busier than the encryption.
 */
public final class ReusedFrame {
    final ByteBuffer numbers;
    char kind;
    byte[] bytes = new byte[0];
    int length;

    public ReusedFrame(int bytesOfNumbers) {
        numbers = ByteBuffer.allocate(bytesOfNumbers);
    }

    public char kind() {
        return kind;
    }

    public ByteBuffer numbers() {
        return numbers;
    }

    /** The first {@link #length} of them follow the numbers. */
    public byte[] bytes() {
        return bytes;
    }

    public int length() {
        return length;
    }
}
