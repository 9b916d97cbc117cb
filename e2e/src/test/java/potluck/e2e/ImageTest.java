package potluck.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Jobs whose software is a container's, as the usual tools write those. */
class ImageTest extends SharedPool {
    private static final String TOOLS = "/opt/potluck-test";

    @Override
    Lab form() {
        Packages.inCheckout("e2e/src/test/programs/make-images \"$1/images\"");
        Lab fresh = Lab.up(2);
        fresh.hosts.forEach(Host::removeMpi);
        return fresh.form("--slots 1");
    }

    @ParameterizedTest
    @ValueSource(strings = {"oci.tar", "oci", "docker.tar", "docker.tar.gz"})
    void everyRankHasTheImagesFilesAndVariables(String image) {
        // The program is only in the image's PATH, and the second layer has replaced one file and removed another.
        submitter
                .run("potluck run -n 2 --image /srv/lab/images/" + image + " greet")
                .printed("hello from layer 2", "hello from layer 2");
    }

    @Test
    void theUsersFilesAreAroundIt() {
        submitter.run("""
                echo 21 >number; GREETING=other potluck run -n 2 --image /srv/lab/images/oci.tar sh -c 'echo $GREETING $(($(cat $0) * 2)) >twice.$POTLUCK_RANK' number
                cat twice.0 twice.1""").printed("hello 42", "hello 42");
        submitter
                .run("potluck run -n 1 --env GREETING=hi --image /srv/lab/images/oci.tar greet")
                .printed("hi from layer 2");
        submitter
                .run("potluck run -n 2 --copy --image /srv/lab/images/oci.tar greet")
                .printed("hello from layer 2", "hello from layer 2");
        submitter
                .run("potluck alloc -n 2 --image /srv/lab/images/oci.tar srun greet")
                .printed("hello from layer 2", "hello from layer 2");
    }

    @Test
    void aDirectoryIsTakenAsItIsNow() {
        String read = "potluck run -n 2 --image root cat /app/note";
        submitter.run("cp -a /srv/lab/images/root .; " + read).printed("layer 1", "layer 1");
        submitter
                .run("cp -p root/app/note old; echo layer 3 >root/app/note; touch -r old root/app/note; " + read)
                .printed("layer 3", "layer 3");
    }

    @Test
    void whatCannotBeUsedIsRefused() {
        String run = "potluck run -n 2 --image ";
        submitter
                .run("head -c 700000 /srv/lab/images/oci.tar >cut.tar; " + run + "cut.tar greet")
                .refused(125, "cut.tar", "cut off");
        submitter.run(run + "/srv/lab/images/oci.tar python3").refused(127, "python3", "oci.tar");
        submitter
                .run(run + "/srv/lab/images/arm.tar greet")
                .refused(125, "it is for aarch64, and this machine is x86_64");
        submitter.run(run + "debian:12 true").refused(2, "no such offer, file or directory");
        submitter.run(run + "~ true").refused(2, "home directory");
        submitter.run(run + "/etc/passwd true").refused(125, "neither a tar archive nor a SIF file");
    }

    @ParameterizedTest
    @Tag("full")
    @ValueSource(strings = {"lammps.tar", "lammps.sif"})
    void aRealApplicationGivesWhatItDoesAtHome(String image) {
        Packages.inCheckout("e2e/src/test/programs/make-images \"$1/images\" " + TOOLS);
        String input = """
                units lj
                lattice fcc 0.8442
                region box block 0 8 0 8 0 8
                create_box 1 box
                create_atoms 1 box
                mass 1 1.0
                velocity all create 3.0 87287 loop geom
                pair_style lj/cut 2.5
                pair_coeff 1 1 1.0 1.0
                fix 1 all nve
                run 100
                print "energy $(etotal:%.8f)"
                """;
        submitter.write("in.melt", input);
        Running atHome = new Running(
                "lammps",
                List.of(
                        "unshare",
                        "--net",
                        "bash",
                        "-c",
                        "ip link set lo up; printf %s \"$0\" | mpiexec.openmpi --allow-run-as-root --oversubscribe --mca btl self,vader --mca oob_tcp_if_include lo -n 2 lmp -log none | grep ^energy",
                        input));
        Result job = submitter
                .run("potluck run -n 2 --image /srv/lab/images/" + image + " lmp -in in.melt")
                .succeeded();
        assertThat(job.lines())
                .contains(atHome.finish().succeeded().text())
                .anyMatch(line -> line.contains("2 MPI tasks"));
        submitter.run("grep -c ^energy log.lammps").printed("1");
        submitter
                .run("potluck run -n 1 --image /srv/lab/images/" + image + " printenv GREETING")
                .printed("hello");
    }
}
