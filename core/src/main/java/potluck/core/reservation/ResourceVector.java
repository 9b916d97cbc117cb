package potluck.core.reservation;

import potluck.core.Quantities;

/**
 * An amount of everything that a node lends and a job asks for. The rules treat all components alike, so a new one is
 * added here. Saved leases and journals hold it as JSON, where a component that is absent is 0.
 */
public record ResourceVector(int slots, long memoryBytes) {
    public static final ResourceVector NONE = new ResourceVector(0, 0);

    /** The most that one node can lend. A job may ask for more, and then fits nowhere. */
    public static final ResourceVector LARGEST_NODE = new ResourceVector(Bounds.NODE_SLOTS, Bounds.NODE_MEMORY_BYTES);

    public ResourceVector {
        Bounds.require("slots", slots, 0, Integer.MAX_VALUE);
        Bounds.require("memoryBytes", memoryBytes, 0, Long.MAX_VALUE);
    }

    public static ResourceVector ofSlots(int slots) {
        return new ResourceVector(slots, 0);
    }

    public static ResourceVector ofMemory(long bytes) {
        return new ResourceVector(0, bytes);
    }

    /** Amounts that peers send pass this check, so that sums of them cannot overflow. */
    void requireWithinOneNode() {
        Bounds.require("slots", slots, 0, LARGEST_NODE.slots);
        Bounds.require("memoryBytes", memoryBytes, 0, LARGEST_NODE.memoryBytes);
    }

    ResourceVector plus(ResourceVector other) {
        return new ResourceVector(slots + other.slots, memoryBytes + other.memoryBytes);
    }

    /** No component goes below zero. */
    ResourceVector minus(ResourceVector other) {
        return new ResourceVector(Math.max(0, slots - other.slots), Math.max(0, memoryBytes - other.memoryBytes));
    }

    /** A component that would overflow is as large as it can be. */
    public ResourceVector times(int count) {
        return new ResourceVector(
                (int) Math.min((long) slots * count, Integer.MAX_VALUE),
                count > 0 && memoryBytes > Long.MAX_VALUE / count ? Long.MAX_VALUE : memoryBytes * count);
    }

    /** How many times {@code each} fits in what {@code once} leaves of this. {@code each} has at least one slot. */
    public int roomFor(ResourceVector each, ResourceVector once) {
        if (!covers(once)) return 0;
        int bySlots = (slots - once.slots) / each.slots;
        return each.memoryBytes == 0
                ? bySlots
                : (int) Math.min(bySlots, (memoryBytes - once.memoryBytes) / each.memoryBytes);
    }

    /** The lesser of each component. */
    public ResourceVector atMost(ResourceVector other) {
        return new ResourceVector(Math.min(slots, other.slots), Math.min(memoryBytes, other.memoryBytes));
    }

    /** The greater of each component. */
    public ResourceVector atLeast(ResourceVector other) {
        return new ResourceVector(Math.max(slots, other.slots), Math.max(memoryBytes, other.memoryBytes));
    }

    public ResourceVector withSlots(int newSlots) {
        return new ResourceVector(newSlots, memoryBytes);
    }

    boolean covers(ResourceVector other) {
        return slots >= other.slots && memoryBytes >= other.memoryBytes;
    }

    /** The kinds other than slots that it has any of, as in "memory", or "". */
    public String otherKinds() {
        return memoryBytes == 0 ? "" : "memory";
    }

    /** How much it has of {@link #otherKinds}. */
    String otherAmounts() {
        return Quantities.formatSize(memoryBytes);
    }
}
