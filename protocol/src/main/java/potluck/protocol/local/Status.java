package potluck.protocol.local;

import java.util.List;

/**
 * A running agent, as it describes itself.
 *
 * @param nodes how many it sees, itself included
 * @param network the CIDR block on which it meets its peers
 * @param alone the pool has other members, and it has found none
 * @param notices what its user should know
 */
public record Status(
        String pool,
        String name,
        String address,
        int port,
        String network,

        int slots,
        int nodes,
        int poolSlots,
        boolean alone,

        List<String> notices) {}
