package potluck.mesh.identity;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import java.util.zip.CRC32;
import org.bouncycastle.util.encoders.Base32;
import potluck.core.Failure;
import potluck.core.FailureException;
import potluck.core.Text;
import potluck.platform.Digests;
import potluck.platform.host.Endpoint;
import potluck.platform.host.Ipv4;
import potluck.platform.settings.Labels;
import potluck.platform.settings.PeerAddress;

/**
 * What a new node needs to find and join a pool. It is a secret, and so has no {@code toString}.
 *
 * <p>Its text is {@code potluck1-} and then, in base 32: a length, the owner's public key, the invite key, the
 * owner's signature of it, the pool's name, some IPv4 addresses, some other addresses as text, and a CRC-32.
 * Format 1 as released has only zeros in place of the others, and skips them.
 */
public final class Invite {
    public static final int MAX_ADDRESSES = 8;

    private static final String PREFIX = "potluck1-";
    private static final Pattern START = Pattern.compile("potluck(\\d{1,3})-");
    private static final int LENGTH_DIGITS = 4;
    private static final int MAX_TEXT = 1 << 16;
    // Room for the longest DNS name, within the 1,000 digits that every release reads.
    private static final int MAX_OTHERS_BYTES = 270;
    private static final int MAX_STARTS = 16;
    private static final String REMEDY = "copy the whole invite again; the pool's owner gets it from `potluck invite`";

    final byte[] ownerKey;
    final KeyPair key;
    final byte[] ownerSignature;
    private final String pool;
    private final List<Endpoint> addresses;
    private final List<PeerAddress> others;

    Invite(String pool, byte[] ownerKey, KeyPair key, byte[] ownerSignature, List<PeerAddress> all) {
        this.pool = pool;
        this.ownerKey = ownerKey;
        this.key = key;
        this.ownerSignature = ownerSignature;
        addresses = all.stream()
                .flatMap(each -> ipv4(each).stream())
                .limit(MAX_ADDRESSES)
                .toList();
        List<PeerAddress> fitting = new ArrayList<>();
        for (PeerAddress each : all) {
            if (ipv4(each).isEmpty() && asText(fitting).length + each.toString().length() < MAX_OTHERS_BYTES)
                fitting.add(each);
        }
        others = List.copyOf(fitting);
    }

    private static Optional<Endpoint> ipv4(PeerAddress address) {
        return address.endpoint().filter(endpoint -> !endpoint.isIpv6());
    }

    /** Each ends in a space. */
    private static byte[] asText(List<PeerAddress> addresses) {
        return addresses.stream()
                .map(each -> each + " ")
                .collect(Collectors.joining())
                .getBytes(UTF_8);
    }

    /** As in {@link Credential#invite}. */
    public String id() {
        return Digests.shortHex(key.publicKey());
    }

    /** The same invite, with other addresses. */
    public Invite at(List<PeerAddress> all) {
        return new Invite(pool, ownerKey, key, ownerSignature, all);
    }

    public String pool() {
        return pool;
    }

    public List<PeerAddress> addresses() {
        return Stream.concat(addresses.stream().map(PeerAddress::of), others.stream())
                .toList();
    }

    public String encode() {
        byte[] name = pool.getBytes(UTF_8);
        int length = 2
                + 2 * KeyPair.KEY_BYTES
                + KeyPair.SIGNATURE_BYTES
                + 1
                + name.length
                + 1
                + 6 * addresses.size()
                + asText(others).length
                + 4;
        // Base 32 takes five bytes at a time; a whole number of them needs no padding signs.
        length = (length + 4) / 5 * 5;
        ByteBuffer out = ByteBuffer.allocate(length).putShort((short) length);
        out.put(ownerKey)
                .put(key.seed())
                .put(ownerSignature)
                .put((byte) name.length)
                .put(name)
                .put((byte) addresses.size());
        addresses.forEach(address -> out.putInt(Ipv4.parse(address.address())).putShort((short) address.port()));
        out.put(asText(others)).putInt(length - 4, checksum(out.array()));
        return PREFIX + Base32.toBase32String(out.array()).toLowerCase(Locale.ROOT);
    }

    /** Reads an invite out of whatever mail and chat have put around and inside it. */
    public static Invite parse(String pasted) {
        String text = pasted.substring(0, Math.min(pasted.length(), MAX_TEXT))
                .toLowerCase(Locale.ROOT)
                .replaceAll("\\p{Pd}", "-")
                .replaceAll("[^a-z0-9-]", "");
        FailureException failure = bad("it does not begin with " + PREFIX);
        // Words before the invite may look like its start, as the name of a pool can.
        Matcher start = START.matcher(text);
        for (int tries = 0; tries < MAX_STARTS && start.find(); tries++) {
            try {
                return parseFrom(start, text);
            } catch (FailureException e) {
                failure = e;
            }
        }
        throw failure;
    }

    private static Invite parseFrom(Matcher start, String text) {
        if (!start.group().equals(PREFIX)) {
            throw Failure.cannot(
                            "cannot use this invite",
                            "it has format " + start.group(1) + ", and this potluck reads format 1",
                            "upgrade potluck on this machine")
                    .exception();
        }
        String digits = text.substring(start.end()).replace("-", "");
        if (digits.length() < 2 * LENGTH_DIGITS) throw bad("it is cut short");
        int expected =
                (ByteBuffer.wrap(decode(digits.substring(0, 2 * LENGTH_DIGITS))).getShort() & 0xffff) / 5 * 8;
        if (expected == 0 || expected > 1000) throw bad("it is mistyped near its beginning");
        if (digits.length() < expected)
            throw bad("it is cut short: " + Text.count(expected - digits.length(), "character") + " missing");
        byte[] bytes = decode(digits.substring(0, expected));
        if (ByteBuffer.wrap(bytes).getInt(bytes.length - 4) != checksum(bytes))
            throw bad("it is mistyped: its checksum is wrong");
        try {
            return read(ByteBuffer.wrap(bytes, 2, bytes.length - 2 - 4));
        } catch (BufferUnderflowException | IllegalArgumentException e) {
            throw bad("its parts do not fit together");
        }
    }

    private static Invite read(ByteBuffer in) {
        byte[] ownerKey = take(in, KeyPair.KEY_BYTES);
        KeyPair key = new KeyPair(take(in, KeyPair.KEY_BYTES));
        byte[] signature = take(in, KeyPair.SIGNATURE_BYTES);
        String pool = new String(take(in, in.get() & 0xff), UTF_8);
        List<PeerAddress> addresses = new ArrayList<>();
        for (int left = in.get() & 0xff; left > 0; left--)
            addresses.add(new PeerAddress(Ipv4.format(in.getInt()), in.getShort() & 0xffff));
        Pattern.compile("[ \\x00]+")
                .splitAsStream(new String(take(in, in.remaining()), UTF_8))
                .filter(word -> !word.isEmpty())
                .map(PeerAddress::parse)
                .forEach(addresses::add);
        if (!Labels.isValid(pool)
                || !KeyPair.verify(ownerKey, Certificates.INVITE.statement(key.publicKey()), signature)) {
            throw bad("the pool's owner did not sign it");
        }
        return new Invite(pool, ownerKey, key, signature, addresses);
    }

    private static byte[] take(ByteBuffer in, int length) {
        byte[] bytes = new byte[length];
        in.get(bytes);
        return bytes;
    }

    private static byte[] decode(String digits) {
        if (!digits.matches("[a-z2-7]*")) throw bad("it is mistyped: an invite has no 0, 1, 8 or 9 after its dash");
        return Base32.decode(digits.toUpperCase(Locale.ROOT));
    }

    private static int checksum(byte[] bytes) {
        CRC32 crc = new CRC32();
        crc.update(bytes, 0, bytes.length - 4);
        return (int) crc.getValue();
    }

    private static FailureException bad(String cause) {
        return Failure.cannot("cannot use this invite", cause, REMEDY).exception();
    }
}
