package potluck.mesh.identity;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.util.Objects;
import org.bouncycastle.asn1.ASN1Encodable;
import org.bouncycastle.asn1.ASN1Encoding;
import org.bouncycastle.asn1.ASN1Integer;
import org.bouncycastle.asn1.ASN1ObjectIdentifier;
import org.bouncycastle.asn1.DERBitString;
import org.bouncycastle.asn1.DERSequence;
import org.bouncycastle.asn1.x500.X500Name;
import org.bouncycastle.asn1.x509.AlgorithmIdentifier;
import org.bouncycastle.asn1.x509.SubjectPublicKeyInfo;
import org.bouncycastle.asn1.x509.TBSCertificate;
import org.bouncycastle.asn1.x509.Time;
import org.bouncycastle.asn1.x509.V3TBSCertificateGenerator;
import org.jspecify.annotations.Nullable;
import potluck.core.NodeId;

/**
 * The X.509 certificates of a chain. A certificate follows from its role and its key alone, so an invite
 * need only carry the signature. They name nobody, since a server shows them before it knows its client.
 */
enum Certificates {
    INVITE("CN=potluck invite", "CN=potluck owner"),
    NODE("CN=potluck node", "CN=potluck invite"),
    DEPUTY("CN=potluck deputy", "CN=potluck node");

    private static final AlgorithmIdentifier ED25519 = new AlgorithmIdentifier(new ASN1ObjectIdentifier("1.3.101.112"));

    private static final int HEXADECIMAL = 16;

    private final String subject;
    private final String issuer;

    Certificates(String subject, String issuer) {
        this.subject = subject;
        this.issuer = issuer;
    }

    /** The bytes that the issuer signs to certify {@code publicKey}. */
    byte[] statement(byte[] publicKey) {
        return statement(publicKey, null);
    }

    /** That of a deputy also names its {@code taker}, in its serial number. */
    byte[] statement(byte[] publicKey, @Nullable NodeId taker) {
        return encode(unsigned(publicKey, taker));
    }

    static NodeId takerOf(X509Certificate deputy) throws CertificateException {
        try {
            return new NodeId(deputy.getSerialNumber().toString(HEXADECIMAL).substring(1));
        } catch (IllegalArgumentException e) {
            throw new CertificateException("not a deputy's certificate", e);
        }
    }

    X509Certificate assemble(byte[] publicKey, byte[] signature, @Nullable NodeId taker) throws CertificateException {
        byte[] der = encode(new DERSequence(
                new ASN1Encodable[] {unsigned(publicKey, taker), ED25519, new DERBitString(signature)}));
        return (X509Certificate)
                CertificateFactory.getInstance("X.509").generateCertificate(new ByteArrayInputStream(der));
    }

    static byte[] keyOf(X509Certificate certificate) {
        return KeyPair.bytesOf(certificate.getPublicKey());
    }

    private TBSCertificate unsigned(byte[] publicKey, @Nullable NodeId taker) {
        V3TBSCertificateGenerator fields = new V3TBSCertificateGenerator();
        fields.setSerialNumber(
                new ASN1Integer(new java.math.BigInteger("1" + Objects.toString(taker, ""), HEXADECIMAL)));
        fields.setSignature(ED25519);
        fields.setIssuer(new X500Name(issuer));
        fields.setSubject(new X500Name(subject));
        // X.509 demands dates. Nothing reads them: these machines have wrong clocks.
        fields.setStartDate(new Time(new org.bouncycastle.asn1.DERUTCTime("700101000000Z")));
        fields.setEndDate(new Time(new org.bouncycastle.asn1.DERGeneralizedTime("99991231235959Z")));
        fields.setSubjectPublicKeyInfo(new SubjectPublicKeyInfo(ED25519, publicKey));
        return fields.generateTBSCertificate();
    }

    private static byte[] encode(ASN1Encodable value) {
        try {
            return value.toASN1Primitive().getEncoded(ASN1Encoding.DER);
        } catch (IOException e) {
            throw new AssertionError("encoding into memory", e);
        }
    }
}
