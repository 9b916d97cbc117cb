package potluck.mpi;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class LibrariesTest {
    @Test
    void sortsWhatLddLists() {
        Libraries libraries = Libraries.parse("""
                /home/ada/prog:
                \tlinux-vdso.so.1 (0x00007ffc)
                \tlibmpi.so.40 => /opt/my mpi (new)/lib/libmpi.so.40 (0x00007f01)
                \tlibcrypto.so.3 => /lib/libcrypto.so.3 (0x00007f02)
                \tlibm.so.6 => /lib/libm.so.6 (0x00007f03)
                \tlibfftw3.so.3 => not found
                \t/lib64/ld-linux-x86-64.so.2 (0x00007f04)
                """);

        assertThat(libraries)
                .isEqualTo(new Libraries(
                        Map.of(
                                "libmpi.so.40",
                                Path.of("/opt/my mpi (new)/lib/libmpi.so.40"),
                                "libcrypto.so.3",
                                Path.of("/lib/libcrypto.so.3")),
                        Map.of(
                                "libm.so.6",
                                Path.of("/lib/libm.so.6"),
                                Libraries.LOADER,
                                Path.of("/lib64/ld-linux-x86-64.so.2")),
                        List.of("libfftw3.so.3")));
        assertThat(libraries.mpiName()).contains("libmpi.so.40");
    }

    @Test
    void aMissingMpiIsStillRecognised() {
        assertThat(Libraries.parse("\tlibmpich.so.12 => not found\n").mpiName()).contains("libmpich.so.12");
    }

    @Test
    void aStaticProgramHasNone() {
        assertThat(Libraries.parse("\tnot a dynamic executable\n")).isEqualTo(Libraries.NONE);
    }
}
