package potluck.mesh.identity;

import static org.assertj.core.api.Assertions.assertThat;
import static potluck.platform.Fixtures.failureOf;

import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import potluck.core.Failure;
import potluck.platform.settings.PeerAddress;

class InviteTest {
    private static final List<PeerAddress> ADDRESSES =
            List.of(new PeerAddress("192.0.2.200", 7800), new PeerAddress("198.51.100.1", 65535));
    private static final String TEXT = new Owner("physics", "11".repeat(32), "22".repeat(32))
            .invite(ADDRESSES)
            .encode();

    @Test
    void namesAndIpv6AddressesTravelToo() {
        List<PeerAddress> addresses = Stream.of("192.0.2.1", "lab.example.org:17800", "[2001:db8::7]:7801")
                .map(PeerAddress::parse)
                .toList();
        assertThat(Invite.parse(Owner.create("physics").invite(addresses).encode())
                        .addresses())
                .isEqualTo(addresses);
    }

    @Test
    void whatDoesNotFitIsLeftOutAndTheInviteStaysReadable() {
        List<PeerAddress> addresses = Stream.concat(
                        IntStream.range(0, 8).mapToObj(i -> "192.0.2." + i),
                        Stream.of("a".repeat(253), "b".repeat(253)))
                .map(PeerAddress::parse)
                .toList();
        assertThat(Invite.parse(Owner.create("p".repeat(63)).invite(addresses).encode())
                        .addresses())
                .isEqualTo(addresses.subList(0, 9));
    }

    @Test
    void roundTrip() {
        Invite invite = Invite.parse(TEXT);

        assertThat(TEXT).matches("potluck1-[a-z2-7]+");
        assertThat(invite.pool()).isEqualTo("physics");
        assertThat(invite.addresses()).isEqualTo(ADDRESSES);
    }

    @Test
    void theLongestNameAndTooManyAddressesStillFit() {
        String name = "\uD840\uDC00".repeat(63);
        var many = IntStream.range(1, 20)
                .mapToObj(i -> new PeerAddress("192.0.2." + i, 7800))
                .toList();
        Invite invite = Invite.parse(Owner.create(name).invite(many).encode());

        assertThat(invite.pool()).isEqualTo(name);
        assertThat(invite.addresses()).isEqualTo(many.subList(0, Invite.MAX_ADDRESSES));
    }

    static Stream<String> pasted() {
        return Stream.of(
                "  " + TEXT + " \n",
                TEXT.replaceAll(".{5}", "$0 "),
                TEXT.replaceAll(".{72}", "$0\r\n"),
                TEXT.replaceAll(".{60}", "$0-\n"),
                "> " + TEXT.replaceAll(".{70}", "$0\n> > "),
                "\"" + TEXT + "\"",
                "\u201c" + TEXT + "\u201d",
                "```" + TEXT + "```",
                "potluck join " + TEXT,
                TEXT + " --slots 2, see you at 10",
                TEXT.toUpperCase(Locale.ROOT),
                TEXT.replace('-', '\u2013'),
                "\ufeff" + TEXT.replaceAll(".{40}", "$0\u200b"),
                "The pool is potluck2-lab. Run: potluck join " + TEXT);
    }

    @ParameterizedTest
    @MethodSource("pasted")
    void survivesMailAndChat(String pasted) {
        assertThat(Invite.parse(pasted).encode()).isEqualTo(TEXT);
    }

    @Test
    void everyCutIsReported() {
        for (int length = 0; length < TEXT.length(); length++) {
            String cut = TEXT.substring(0, length);
            Failure failure = failureOf(() -> Invite.parse(cut));
            assertThat(failure.cause()).contains(length < "potluck1-".length() ? "does not begin" : "cut short");
            assertThat(failure.status()).isEqualTo(125);
        }
    }

    @Test
    void everyMistypedOrDroppedCharacterIsReported() {
        for (int at = 0; at < TEXT.length(); at++) {
            for (String typed : "abcdefghijklmnopqrstuvwxyz0123456789?".split("", -1)) {
                String wrong = TEXT.substring(0, at) + typed + TEXT.substring(at + 1);
                if (!wrong.equals(TEXT))
                    assertThat(failureOf(() -> Invite.parse(wrong)).problem()).isEqualTo("cannot use this invite");
            }
        }
    }

    @Test
    void aNewerFormatSaysToUpgrade() {
        Failure failure = failureOf(() -> Invite.parse(TEXT.replace("potluck1-", "potluck2-")));

        assertThat(failure.cause()).contains("format 2");
        assertThat(failure.remedy()).isEqualTo("upgrade potluck on this machine");
    }

    @Test
    void anInviteThatTheOwnerDidNotSignIsRefused() {
        Invite real = Invite.parse(TEXT);
        String forged =
                new Invite("physics", real.ownerKey, KeyPair.generate(), real.ownerSignature, ADDRESSES).encode();

        assertThat(failureOf(() -> Invite.parse(forged)).cause()).isEqualTo("the pool's owner did not sign it");
    }
}
