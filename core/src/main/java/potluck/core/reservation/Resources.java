package potluck.core.reservation;

/** An amount of everything that a node lends. The rules treat all components alike, so a new one is added here. */
public record Resources(int slots, long memoryBytes) {
    public static final Resources NONE = new Resources(0, 0);

    public Resources {
        Bounds.require("slots", slots, 0, Bounds.NODE_SLOTS);
        Bounds.require("memoryBytes", memoryBytes, 0, Bounds.NODE_MEMORY_BYTES);
    }

    Resources plus(Resources other) {
        return new Resources(slots + other.slots, memoryBytes + other.memoryBytes);
    }

    /** No component goes below zero. */
    Resources minus(Resources other) {
        return new Resources(Math.max(0, slots - other.slots), Math.max(0, memoryBytes - other.memoryBytes));
    }

    /** The lesser of each component. */
    Resources atMost(Resources other) {
        return new Resources(Math.min(slots, other.slots), Math.min(memoryBytes, other.memoryBytes));
    }

    /** The greater of each component. */
    Resources atLeast(Resources other) {
        return new Resources(Math.max(slots, other.slots), Math.max(memoryBytes, other.memoryBytes));
    }

    Resources withSlots(int newSlots) {
        return new Resources(newSlots, memoryBytes);
    }

    boolean covers(Resources other) {
        return slots >= other.slots && memoryBytes >= other.memoryBytes;
    }
}
