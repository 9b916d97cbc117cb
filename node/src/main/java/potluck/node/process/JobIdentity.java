package potluck.node.process;

import potluck.platform.state.Home;

/**
 * Who and where a job's processes take themselves to be. They have the submitter's user number on every node, since Open
 * MPI lets a spawned process find its parent only if both have the same. It gives them no right on this machine.
 */
public record JobIdentity(String hostname, String user, int uid, String home) {
    /** The job's {@code /etc/passwd}. All files that are not its own appear to be nobody's. */
    public String accounts() {
        return String.join(
                        ":",
                        field(user),
                        "x",
                        Integer.toString(uid),
                        Integer.toString(Home.gid()),
                        "",
                        field(home),
                        "/bin/sh\n")
                + "root:x:0:0::/root:/bin/sh\nnobody:x:65534:65534::/nonexistent:/bin/false\n";
    }

    private static String field(String text) {
        return text.replaceAll("[:\\p{Cntrl}]", "_");
    }
}
