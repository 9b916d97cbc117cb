package potluck.mesh.identity;

import java.io.IOException;
import java.net.Socket;
import java.security.GeneralSecurityException;
import java.security.Principal;
import java.security.PrivateKey;
import java.security.Security;
import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import javax.net.ssl.KeyManager;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLSocket;
import javax.net.ssl.SSLSocketFactory;
import javax.net.ssl.TrustManager;
import javax.net.ssl.X509ExtendedKeyManager;
import javax.net.ssl.X509ExtendedTrustManager;
import org.jspecify.annotations.Nullable;
import potluck.core.Failure;
import potluck.core.NodeId;
import potluck.platform.Causes;

/** TLS 1.3 in which both sides present a chain of node and invite, and the owner signed the invite. A deputy's own certificate comes before those. */
public final class Tls {
    private static final int MAX_REMEMBERED_CHAINS = 4096;

    private static final String SUITE = "TLS_AES_128_GCM_SHA256";

    static {
        Security.insertProviderAt(new CurveProvider(), 1);
        // Java 17 has no other way to choose these. Each further one costs every handshake a key or a check.
        System.setProperty("jdk.tls.namedGroups", "x25519");
        for (String side : List.of("client", "server")) {
            System.setProperty("jdk.tls." + side + ".SignatureSchemes", "ed25519");
            System.setProperty("jdk.tls." + side + ".cipherSuites", SUITE);
        }
    }

    private final byte[] ownerKey;
    private final SSLSocketFactory sockets;
    private final Map<List<X509Certificate>, Credential> verified = new ConcurrentHashMap<>();

    /** A connection whose other end has proved its {@code peer} credential. */
    public record Secured(SSLSocket socket, Credential peer) {}

    public Tls(Identity identity) {
        ownerKey = Identity.HEX.parseHex(identity.ownerKey());
        try {
            SSLContext context = SSLContext.getInstance("TLSv1.3");
            context.init(
                    new KeyManager[] {new OwnKey(identity.key().privateKey(), identity.chain())},
                    new TrustManager[] {new PoolTrust()},
                    null);
            context.getClientSessionContext().setSessionCacheSize(256);
            context.getServerSessionContext().setSessionCacheSize(256);
            sockets = context.getSocketFactory();
        } catch (GeneralSecurityException e) {
            throw Failure.cannot("cannot set up TLS", Causes.of(e), "use a complete Java 17 or later")
                    .exception();
        }
    }

    /** Loads the JDK's TLS, which takes a while. */
    public static void load() {
        try {
            var unused = SSLContext.getInstance("TLSv1.3");
        } catch (GeneralSecurityException e) {
            // The constructor says so.
        }
    }

    /** Shakes hands over {@code plain}, under that socket's timeout. */
    public Secured secure(Socket plain, boolean client) throws IOException {
        SSLSocket socket =
                (SSLSocket) sockets.createSocket(plain, plain.getInetAddress().getHostAddress(), plain.getPort(), true);
        socket.setUseClientMode(client);
        if (!client) socket.setNeedClientAuth(true);
        socket.setEnabledProtocols(new String[] {"TLSv1.3"});
        socket.setEnabledCipherSuites(new String[] {SUITE});
        socket.startHandshake();
        try {
            // A resumed session skips the trust manager, so the credential is taken from the session.
            java.security.cert.Certificate[] chain = socket.getSession().getPeerCertificates();
            return new Secured(socket, check(Arrays.copyOf(chain, chain.length, X509Certificate[].class)));
        } catch (CertificateException e) {
            throw new SSLException(e);
        }
    }

    /** Whether a handshake failed because the other side is an agent of another pool. */
    public static boolean isForeign(IOException error) {
        return error.getCause() instanceof CertificateException;
    }

    private Credential check(X509Certificate[] chain) throws CertificateException {
        Credential known = verified.get(List.of(chain));
        if (known != null) return known;
        if (chain.length == 3) {
            NodeId taker = Certificates.takerOf(chain[0]);
            if (!certifies(Certificates.keyOf(chain[1]), Certificates.DEPUTY, chain[0], taker))
                throw new CertificateException("not a member's deputy");
            return check(Arrays.copyOfRange(chain, 1, chain.length)).ofDeputy(Certificates.keyOf(chain[0]), taker);
        }
        if (chain.length != 2) throw new CertificateException("not a potluck chain");
        byte[] nodeKey = Certificates.keyOf(chain[0]);
        byte[] inviteKey = Certificates.keyOf(chain[1]);
        if (!certifies(ownerKey, Certificates.INVITE, chain[1], null)
                || !certifies(inviteKey, Certificates.NODE, chain[0], null)) {
            throw new CertificateException("it belongs to another pool");
        }
        Credential credential = Credential.of(nodeKey, inviteKey);
        if (verified.size() < MAX_REMEMBERED_CHAINS) verified.put(List.of(chain), credential);
        return credential;
    }

    private static boolean certifies(
            byte[] issuerKey, Certificates role, X509Certificate certificate, @Nullable NodeId taker)
            throws CertificateException {
        byte[] statement = certificate.getTBSCertificate();
        return Arrays.equals(statement, role.statement(Certificates.keyOf(certificate), taker))
                && KeyPair.verify(issuerKey, statement, certificate.getSignature());
    }

    private final class PoolTrust extends X509ExtendedTrustManager {
        @Override
        public void checkClientTrusted(X509Certificate[] chain, String authType) throws CertificateException {
            check(chain);
        }

        @Override
        public void checkClientTrusted(X509Certificate[] chain, String authType, Socket socket)
                throws CertificateException {
            check(chain);
        }

        @Override
        public void checkClientTrusted(X509Certificate[] chain, String authType, SSLEngine engine)
                throws CertificateException {
            check(chain);
        }

        @Override
        public void checkServerTrusted(X509Certificate[] chain, String authType) throws CertificateException {
            check(chain);
        }

        @Override
        public void checkServerTrusted(X509Certificate[] chain, String authType, Socket socket)
                throws CertificateException {
            check(chain);
        }

        @Override
        public void checkServerTrusted(X509Certificate[] chain, String authType, SSLEngine engine)
                throws CertificateException {
            check(chain);
        }

        @Override
        public X509Certificate[] getAcceptedIssuers() {
            return new X509Certificate[0];
        }
    }

    private static final class OwnKey extends X509ExtendedKeyManager {
        private static final String ALIAS = "node";

        private final PrivateKey key;
        private final X509Certificate[] chain;

        OwnKey(PrivateKey key, X509Certificate[] chain) {
            this.key = key;
            this.chain = chain;
        }

        @Override
        public String[] getClientAliases(String keyType, Principal[] issuers) {
            return new String[] {ALIAS};
        }

        @Override
        public String[] getServerAliases(String keyType, Principal[] issuers) {
            return new String[] {ALIAS};
        }

        @Override
        public @Nullable String chooseClientAlias(String[] keyTypes, Principal[] issuers, Socket socket) {
            return List.of(keyTypes).contains(key.getAlgorithm()) ? ALIAS : null;
        }

        @Override
        public @Nullable String chooseServerAlias(String keyType, Principal[] issuers, Socket socket) {
            return keyType.equals(key.getAlgorithm()) ? ALIAS : null;
        }

        @Override
        public X509Certificate[] getCertificateChain(String alias) {
            return chain.clone();
        }

        @Override
        public PrivateKey getPrivateKey(String alias) {
            return key;
        }
    }
}
