package potluck.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Each way to install potluck, on hosts that see neither the checkout nor the kit's own installation. */
class PackageTest {
    @Test
    @Tag("full")
    void theArmPackagesHaveOnlyArmCode() {
        Packages.inCheckout("""
   scripts/package --no-build --arch arm64 "$1/arm"; cd "$1/arm"
   [ "$(dpkg-deb -f potluck_*_arm64.deb Architecture)" = arm64 ]
   dpkg -x potluck_*_arm64.deb deb; tar -xzf potluck-*-aarch64.tar.gz
   for tree in deb/usr/lib/potluck potluck-*-aarch64; do
     [ "$(readelf -h $tree/libexec/{potluck-native,*.so} | grep -c 'Machine:.*AArch64')" = 4 ]
   done""");
    }

    private static final String JAVA_25 = "/opt/potluck-test/java25/lib/jvm";

    private static void hideOtherCopies(Host host) {
        host.root(
                "for tree in /srv/lab/bin /srv/lab/lib %s; do [ ! -d \"$tree\" ] || mount -t tmpfs tmpfs \"$tree\"; done"
                        .formatted(Guest.quoted(Lab.CHECKOUT.toString())));
        host.overlay("/usr");
    }

    /** Into a read-only place whose name has a space, with links from the search path. */
    private static void unpack(Host host, String tarball, String thenAsRoot) {
        host.root("""
                mkdir '/run/my tools'; cd '/run/my tools'; tar -xzf %s; cd potluck-*
                ln -s "$PWD"/bin/* /usr/local/bin/; %s
                mount --bind -o ro "$PWD" "$PWD"
                """.formatted(tarball, thenAsRoot));
    }

    private static void installDeb(Host host) {
        String accounts = host.root("getent passwd student");
        List.of("/etc", "/var").forEach(host::overlay);
        host.root("echo '" + accounts + "' >>/etc/passwd; dpkg -i " + Packages.deb());
    }

    private static void assertUsesItsArchives(Host host) {
        // The JVM refuses to start if it is told to insist on an archive that does not fit.
        assertThat(host.ok("POTLUCK_JAVA_OPTIONS='-Xshare:on -Xlog:class+load' potluck start"))
                .contains("potluck.submit.StartingCommand source: shared objects file");
        // With this option no JVM would start.
        assertThat(host.ok("POTLUCK_JAVA_OPTIONS=-XX:Nonsense potluck run -n 1 echo ran"))
                .isEqualTo("ran");
    }

    @Test
    void theTarballAndTheDebianPackageFormAPool() {
        try (Lab lab = Lab.up(2)) {
            lab.hosts.forEach(PackageTest::hideOtherCopies);
            unpack(lab.host(1), Packages.plain(), "");
            installDeb(lab.host(2));
            lab.form("--slots 1");
            lab.hosts.forEach(host ->
                    assertThat(Lab.talk(host, "openmpi", "", lab.hosts).err()).isEmpty());
        }
    }

    @Test
    @Tag("full")
    void everyPackageJoinsOnePoolAndRunsJobsOnTheOthers() {
        // The clone has what a commit would have, whether or not one has been made.
        Packages.inCheckout("""
                work=$(mktemp -d); trap 'rm -rf "$work"' EXIT
                git init -q "$work/origin"; git=(git -C "$work/origin" --work-tree "$PWD" -c user.name=test -c user.email=test@localhost)
                "${git[@]}" add -A; "${git[@]}" commit -qm test
                git clone -q "$work/origin" "$work/clone"; "$work/clone/scripts/install" "$1/from-clone"
                """);
        try (Lab lab = Lab.up(5)) {
            lab.hosts.forEach(PackageTest::hideOtherCopies);
            unpack(lab.host(1), Packages.plain(), "");
            Host newer = lab.host(2);
            unpack(newer, Packages.plain(), "libexec/make-archives");
            // Java 25 comes from conda-forge, as those MPIs do.
            if (!Lab.CONDA_MPIS.isEmpty()) {
                newer.root("mount -t tmpfs tmpfs /usr/lib/jvm; ln -s " + JAVA_25 + "/bin/java /usr/local/bin/");
                assertThat(newer.ok("java -version 2>&1")).contains("version \"25");
            }
            Host bare = lab.host(3);
            unpack(bare, Packages.complete(), "mount -t tmpfs tmpfs /usr/lib/jvm");
            bare.run("command -v java").exited(1);
            Host debian = lab.host(4);
            installDeb(debian);
            lab.host(5).root("ln -s /srv/lab/from-clone/bin/* /usr/local/bin/");

            lab.form("--slots 1");
            for (Host host : lab.hosts) {
                // Without archives, or with those of another Java, nothing more is said either.
                assertThat(Lab.talk(host, "openmpi", "", lab.hosts).err()).isEmpty();
                assertThat(host.ok("potluck --version 2>&1")).matches("potluck \\d+\\.\\d+\\.\\d+");
                assertThat(host.ok("mpi_submit -n 1 echo here 2>&1")).isEqualTo("here");
            }
            List.of(bare, debian, lab.host(5)).forEach(PackageTest::assertUsesItsArchives);
            assertThat(
                            bare.ok(
                                    "potluck doctor --json; exec 3<>/dev/tcp/127.0.0.1/$(potluck dashboard | grep -oP ':\\K\\d+')"))
                    .contains("sandbox");
            assertThatNoticesCoverTheJar(bare);
            assertThatRecruitsCanBePackedWithoutAJdk(debian);
            assertThatManualsAndCompletionWork(debian);

            debian.root(
                    "systemd-analyze verify /lib/systemd/system/potluck.service 2>&1 | tee /tmp/said; [ ! -s /tmp/said ]");
            debian.ok(
                    "XDG_RUNTIME_DIR=$(mktemp -d) systemd-analyze --user verify /usr/lib/systemd/user/potluck.service 2>&1 | tee said; [ ! -s said ]");
            debian.run("potluck service enable")
                    .refused(125, "no systemd runs for this user", "@reboot /usr/lib/potluck/bin/potluck start");

            String id = debian.node("h4").get("id").asText();
            assertThat(
                            debian.root(
                                    "dpkg -r potluck >/dev/null; pgrep java || true; find /usr/bin /usr/lib -maxdepth 1 -name 'potluck*'"))
                    .isEmpty();
            Lab.awaitPool(4, List.of(bare));
            debian.root("dpkg -i " + Packages.deb());
            debian.ok("potluck start");
            assertThat(debian.node("h4").get("id").asText()).isEqualTo(id);
        }
    }

    private static void assertThatNoticesCoverTheJar(Host host) {
        String tree = "cd '/run/my tools'/potluck-*; ";
        List<String> packages = host.ok(
                        tree
                                + "python3 -m zipfile -l lib/potluck.jar | grep -oP '^(?!potluck)(picocli|\\w+/\\w+)(?=\\S*\\.class)' | sort -u | tr / .")
                .lines()
                .toList();
        assertThat(packages).contains("org.jgroups");
        assertThat(host.ok(tree + "cat NOTICE")).contains(packages);
        assertThat(host.ok(tree + "head -3 LICENSE; cat licenses/*/META-INF/LICENSE*; ls runtime/legal/java.base"))
                .contains("Apache License", "Bouncy Castle", "QOS.ch", "ASSEMBLY_EXCEPTION");
    }

    private static void assertThatRecruitsCanBePackedWithoutAJdk(Host host) {
        host.root("rm -f /usr/lib/jvm/*/bin/jlink");
        host.ok(
                "/usr/lib/potluck/libexec/pack-kit $(dirname $(dirname $(readlink -f /usr/bin/java))) /tmp/kit.tar.gz; tar -C /tmp -xzf /tmp/kit.tar.gz");
        assertThat(host.root("""
                unshare -m bash -ec 'for tree in /usr/lib/jvm /etc/java-*; do mount -t tmpfs tmpfs $tree; done
                  export POTLUCK_HOME=/tmp/packed PATH=/tmp/potluck/bin:$PATH
                  potluck create packed --listen 127.0.0.1 >/dev/null; potluck run -n 1 echo ran; potluck leave --force'
                """)).isEqualTo("ran");
    }

    private static void assertThatManualsAndCompletionWork(Host host) {
        assertThat(host.root("dpkg-deb -x " + Packages.deb()
                        + " /tmp/deb; ls /tmp/deb/usr/lib/potluck/apparmor; dpkg-deb -f " + Packages.deb()
                        + " Depends"))
                .contains("potluck-native\n", "bubblewrap");
        String man = "MANWIDTH=200 man -M /tmp/deb/usr/share/man ";
        assertThat(host.ok(man + "potluck")).contains("potluck-recruit(1)", "potluck create physics");
        assertThat(host.ok(man + "mpi_submit")).contains("--ranks-per-node", "potluck run -n 8 ./hello");
        assertThat(host.ok(man + "potluck-service-enable; " + man + "potluck-system"))
                .contains("at every boot", "/etc/potluck/invite");
        for (String shell : List.of("bash", "zsh")) {
            assertThat(host.ok("/srv/lab/press-tab " + shell + " 'potluck recr'"))
                    .isEqualTo("potluck recruit");
            assertThat(host.ok("/srv/lab/press-tab " + shell + " 'potluck join --mpi-n'"))
                    .isEqualTo("potluck join --mpi-network");
            assertThat(host.ok("touch program; /srv/lab/press-tab " + shell + " 'mpi_submit -n 2 ./progr'"))
                    .isEqualTo("mpi_submit -n 2 ./program");
            assertThat(host.ok("/srv/lab/press-tab " + shell + " 'potluck run -n 2 ./progr'"))
                    .isEqualTo("potluck run -n 2 ./program");
        }
    }
}
