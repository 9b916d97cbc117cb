package potluck.share.content;

import java.io.IOException;
import potluck.core.Text;

/** The disk is too full for what is about to be written. */
public final class NoRoomException extends IOException {
    private static final long serialVersionUID = 1;

    public NoRoomException(long neededBytes, long freeBytes) {
        super(Text.size(neededBytes) + " needed, " + Text.size(freeBytes) + " free");
    }
}
