package potluck.mesh.identity;

import java.security.Provider;
import java.util.function.Supplier;

/**
 * Offers Bouncy Castle's curve 25519 to the JDK's TLS. The JDK's own is several times slower, and a new coordinator
 * or a large job makes hundreds of handshakes at once. Bouncy Castle's whole provider takes too long to load.
 */
final class CurveProvider extends Provider {
    CurveProvider() {
        super("potluck-curve-25519", "1", "Ed25519 and X25519 from Bouncy Castle");
        offer("Signature", "Ed25519", Ed25519Signature::new);
        offer("KeyPairGenerator", "XDH", X25519Exchange.Generator::new);
        offer("KeyAgreement", "XDH", X25519Exchange.Agreement::new);
    }

    private void offer(String type, String algorithm, Supplier<Object> maker) {
        putService(new Service(this, type, algorithm, CurveProvider.class.getName(), null, null) {
            @Override
            public Object newInstance(Object parameter) {
                return maker.get();
            }
        });
    }
}
