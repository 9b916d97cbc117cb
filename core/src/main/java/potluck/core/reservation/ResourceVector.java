package potluck.core.reservation;

/** An amount of everything that a node lends. The rules treat all components alike, so a new one is added here. */
public record ResourceVector(int slots, long memoryBytes) {
    public static final ResourceVector NONE = new ResourceVector(0, 0);

    public ResourceVector {
        Bounds.require("slots", slots, 0, Bounds.NODE_SLOTS);
        Bounds.require("memoryBytes", memoryBytes, 0, Bounds.NODE_MEMORY_BYTES);
    }

    ResourceVector plus(ResourceVector other) {
        return new ResourceVector(slots + other.slots, memoryBytes + other.memoryBytes);
    }

    /** No component goes below zero. */
    ResourceVector minus(ResourceVector other) {
        return new ResourceVector(Math.max(0, slots - other.slots), Math.max(0, memoryBytes - other.memoryBytes));
    }

    /** The lesser of each component. */
    ResourceVector atMost(ResourceVector other) {
        return new ResourceVector(Math.min(slots, other.slots), Math.min(memoryBytes, other.memoryBytes));
    }

    /** The greater of each component. */
    ResourceVector atLeast(ResourceVector other) {
        return new ResourceVector(Math.max(slots, other.slots), Math.max(memoryBytes, other.memoryBytes));
    }

    ResourceVector withSlots(int newSlots) {
        return new ResourceVector(newSlots, memoryBytes);
    }

    boolean covers(ResourceVector other) {
        return slots >= other.slots && memoryBytes >= other.memoryBytes;
    }
}
