package potluck.node.jobnet;

import java.util.List;
import potluck.core.NodeId;

/**
 * A short-lived listener on a port such as ranks would use. The two tokens have travelled over TLS: the caller
 * proves itself with the first, and the listener with the second.
 */
public record ProbeTarget(NodeId node, List<String> addresses, int port, String callToken, String answerToken) {}
