package potluck.nfs;

import potluck.core.Failure;
import potluck.core.FailureException;
import potluck.platform.Causes;
import potluck.platform.host.Ipv4;

/** Who may read the export. It goes into a file that root's daemons read, so it is rebuilt from numbers, never copied. */
record ExportNetwork(String block) {
    private static final int WIDEST_PREFIX = 8;

    static ExportNetwork parse(String text) {
        if (!text.matches("[0-9.]+/[0-9]{1,2}")) throw refuse(text, "it is not an IPv4 network in CIDR form");
        int slash = text.indexOf('/');
        int prefix = Integer.parseInt(text.substring(slash + 1));
        if (prefix > 32) throw refuse(text, "an address has only 32 bits");
        if (prefix < WIDEST_PREFIX) throw refuse(text, "that is a large part of the Internet");
        try {
            return new ExportNetwork(Ipv4.block(text.substring(0, slash), prefix));
        } catch (IllegalArgumentException e) {
            throw refuse(text, Causes.of(e));
        }
    }

    private static FailureException refuse(String text, String cause) {
        return Failure.usage(
                        "cannot export to '" + text + "'", cause, "give the pool's network, such as 192.168.0.0/24")
                .exception();
    }

    @Override
    public String toString() {
        return block;
    }
}
