package potluck.protocol.local;

/** One image that the pool is offered, as {@code offer --list} shows it. */
public record OfferSummary(String name, String arch, String node, String id) {}
