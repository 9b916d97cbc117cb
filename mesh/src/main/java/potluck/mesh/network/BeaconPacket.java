package potluck.mesh.network;

import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.util.Arrays;
import java.util.Optional;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;
import potluck.platform.host.Endpoint;
import potluck.platform.host.Ipv4;

/** A beacon's bytes: a version, an address, a port, and a MAC that only this pool can make or check. */
final class BeaconPacket {
    private static final byte VERSION = 1;
    private static final int BODY = 7;
    private static final int MAC_BYTES = 16;

    static final int LENGTH = BODY + MAC_BYTES;

    private final SecretKeySpec key;

    BeaconPacket(byte[] key) {
        this.key = new SecretKeySpec(key, "HmacSHA256");
    }

    byte[] encode(Endpoint endpoint) {
        ByteBuffer packet = ByteBuffer.allocate(LENGTH)
                .put(VERSION)
                .putInt(Ipv4.parse(endpoint.address()))
                .putShort((short) endpoint.port());
        return packet.put(mac(packet.array())).array();
    }

    Optional<Endpoint> decode(byte[] packet) {
        if (packet.length != LENGTH || packet[0] != VERSION) return Optional.empty();
        if (!MessageDigest.isEqual(mac(packet), Arrays.copyOfRange(packet, BODY, LENGTH))) return Optional.empty();
        ByteBuffer body = ByteBuffer.wrap(packet);
        int port = body.getShort(5) & 0xffff;
        return port == 0 ? Optional.empty() : Optional.of(new Endpoint(Ipv4.format(body.getInt(1)), port));
    }

    private byte[] mac(byte[] packet) {
        try {
            Mac mac = Mac.getInstance(key.getAlgorithm());
            mac.init(key);
            mac.update(packet, 0, BODY);
            return Arrays.copyOf(mac.doFinal(), MAC_BYTES);
        } catch (GeneralSecurityException e) {
            throw new AssertionError("every JDK has HmacSHA256", e);
        }
    }
}
