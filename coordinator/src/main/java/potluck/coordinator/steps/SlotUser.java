package potluck.coordinator.steps;

import java.io.IOException;

/** Runs steps on the slots of one attempt. No method blocks. */
public interface SlotUser {
    /** In the end it calls {@link HeldSlots#finish}, unless the slots are taken from it before. */
    void start(HeldSlots slots) throws IOException;
}
