package potluck.core.reservation;

import potluck.core.Quantities;
import potluck.core.Text;

/**
 * An amount of everything that a node lends and a job asks for. The rules treat all components alike, so a new one is
 * added here. Saved leases and journals hold it as JSON, where a component that is absent is 0.
 */
public record ResourceVector(int slots, long memoryBytes, int gpus) {
    public static final ResourceVector NONE = new ResourceVector(0, 0, 0);

    /** The most that one node can lend. A job may ask for more, and then fits nowhere. */
    public static final ResourceVector LARGEST_NODE =
            new ResourceVector(Bounds.NODE_SLOTS, Bounds.NODE_MEMORY_BYTES, Bounds.NODE_GPUS);

    public ResourceVector {
        Bounds.require("slots", slots, 0, Integer.MAX_VALUE);
        Bounds.require("memoryBytes", memoryBytes, 0, Long.MAX_VALUE);
        Bounds.require("gpus", gpus, 0, Integer.MAX_VALUE);
    }

    public static ResourceVector ofSlots(int slots) {
        return new ResourceVector(slots, 0, 0);
    }

    public static ResourceVector ofMemory(long bytes) {
        return new ResourceVector(0, bytes, 0);
    }

    /** Amounts that peers send pass this check, so that sums of them cannot overflow. */
    void requireWithinOneNode() {
        Bounds.require("slots", slots, 0, LARGEST_NODE.slots);
        Bounds.require("memoryBytes", memoryBytes, 0, LARGEST_NODE.memoryBytes);
        Bounds.require("gpus", gpus, 0, LARGEST_NODE.gpus);
    }

    ResourceVector plus(ResourceVector other) {
        return new ResourceVector(slots + other.slots, memoryBytes + other.memoryBytes, (int)
                Math.min((long) gpus + other.gpus, Integer.MAX_VALUE));
    }

    /** No component goes below zero. */
    ResourceVector minus(ResourceVector other) {
        return new ResourceVector(
                Math.max(0, slots - other.slots),
                Math.max(0, memoryBytes - other.memoryBytes),
                Math.max(0, gpus - other.gpus));
    }

    /** A component that would overflow is as large as it can be. */
    public ResourceVector times(int count) {
        return new ResourceVector(
                (int) Math.min((long) slots * count, Integer.MAX_VALUE),
                count > 0 && memoryBytes > Long.MAX_VALUE / count ? Long.MAX_VALUE : memoryBytes * count,
                (int) Math.min((long) gpus * count, Integer.MAX_VALUE));
    }

    /** How many times {@code each} fits in what {@code once} leaves of this. {@code each} has at least one slot. */
    public int roomFor(ResourceVector each, ResourceVector once) {
        if (!covers(once)) return 0;
        int room = (slots - once.slots) / each.slots;
        if (each.memoryBytes > 0) room = (int) Math.min(room, (memoryBytes - once.memoryBytes) / each.memoryBytes);
        if (each.gpus > 0) room = Math.min(room, (gpus - once.gpus) / each.gpus);
        return room;
    }

    /** The lesser of each component. */
    public ResourceVector atMost(ResourceVector other) {
        return new ResourceVector(
                Math.min(slots, other.slots), Math.min(memoryBytes, other.memoryBytes), Math.min(gpus, other.gpus));
    }

    /** The greater of each component. */
    public ResourceVector atLeast(ResourceVector other) {
        return new ResourceVector(
                Math.max(slots, other.slots), Math.max(memoryBytes, other.memoryBytes), Math.max(gpus, other.gpus));
    }

    public ResourceVector withSlots(int newSlots) {
        return new ResourceVector(newSlots, memoryBytes, gpus);
    }

    public ResourceVector withGpus(int newGpus) {
        return new ResourceVector(slots, memoryBytes, newGpus);
    }

    boolean covers(ResourceVector other) {
        return slots >= other.slots && memoryBytes >= other.memoryBytes && gpus >= other.gpus;
    }

    /** The kinds other than slots that it has any of, as in "memory", or "". */
    public String otherKinds() {
        return others("memory", "GPUs");
    }

    /** How much it has of {@link #otherKinds}. */
    String otherAmounts() {
        return others(Quantities.formatSize(memoryBytes), Text.count(gpus, "GPU"));
    }

    private String others(String ofMemory, String ofGpus) {
        if (memoryBytes > 0 && gpus > 0) return ofMemory + " and " + ofGpus;
        return gpus > 0 ? ofGpus : memoryBytes > 0 ? ofMemory : "";
    }
}
