package potluck.nfs;

import java.util.regex.Matcher;
import java.util.regex.Pattern;
import potluck.core.Failure;
import potluck.core.FailureException;

/** An IPv4 network. It goes into a file that root's daemons read, so it is rebuilt from numbers, never copied. */
record Network(int address, int prefix) {
    private static final int WIDEST_PREFIX = 8;
    private static final Pattern CIDR =
            Pattern.compile("([0-9]{1,3})\\.([0-9]{1,3})\\.([0-9]{1,3})\\.([0-9]{1,3})/([0-9]{1,2})");

    static Network parse(String text) {
        Matcher cidr = CIDR.matcher(text);
        if (!cidr.matches()) throw refuse(text, "it is not an IPv4 network in CIDR form");
        int address = 0;
        for (int group = 1; group <= 4; group++) {
            int part = Integer.parseInt(cidr.group(group));
            if (part > 255) throw refuse(text, part + " is more than 255");
            address = (address << 8) | part;
        }
        int prefix = Integer.parseInt(cidr.group(5));
        if (prefix > 32) throw refuse(text, "an address has only 32 bits");
        if (prefix < WIDEST_PREFIX) throw refuse(text, "that is a large part of the Internet");
        return new Network(address & (-1 << (32 - prefix)), prefix);
    }

    private static FailureException refuse(String text, String cause) {
        return Failure.usage(
                        "cannot export to '" + text + "'", cause, "give the pool's network, such as 192.168.0.0/24")
                .exception();
    }

    @Override
    public String toString() {
        return (address >>> 24) + "." + ((address >> 16) & 255) + "." + ((address >> 8) & 255) + "." + (address & 255)
                + "/" + prefix;
    }
}
