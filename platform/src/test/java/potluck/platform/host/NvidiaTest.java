package potluck.platform.host;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import potluck.core.Failure;

class NvidiaTest {
    private static final String CACHE = """
        \tlibnvidia-glcore.so.550.54 (libc6,x86-64) => /lib/libnvidia-glcore.so.550.54
        \tlibcudart.so.12 (libc6,x86-64) => /lib/libcudart.so.12
        \tlibcuda.so.1 (libc6) => /lib32/libcuda.so.1
        \tlibcuda.so.1 (libc6,x86-64) => /lib/libcuda.so.1
        \tlibnvidia-ml.so.1 (libc6,x86-64) => /lib/libnvidia-ml.so.1
        """;

    @TempDir
    Path root;

    private void write(String file, String text) throws IOException {
        Files.createDirectories(root.resolve(file).getParent());
        Files.writeString(root.resolve(file), text);
    }

    private Nvidia answering(String rows) {
        return new Nvidia(root, words -> new Commands.Result(0, words.get(0).endsWith("ldconfig") ? CACHE : rows));
    }

    @Test
    void aMachineWithoutTheDriverHasNone() {
        assertThat(answering("").find()).isEqualTo(Gpus.NONE);
    }

    @Test
    void devicesGoByTheirMinorNumbersAndOneThatIsMissingIsExplained() throws IOException {
        write(
                "proc/driver/nvidia/version",
                "NVRM version: NVIDIA UNIX Open Kernel Module for x86_64  550.54.14  Release Build\nGCC version:  gcc version 12.2.0");
        write(
                "proc/driver/nvidia/gpus/0000:01:00.0/information",
                "Model: \t\t One\nGPU UUID: \t GPU-????\nDevice Minor: \t 0\n");
        write(
                "proc/driver/nvidia/gpus/0000:02:00.0/information",
                "Model: \t\t Two\nGPU UUID: \t GPU-????\nDevice Minor: \t 5\n");
        for (String device : List.of("ctl", "5", "-uvm")) write("dev/nvidia" + device, "");
        Gpus found = answering("GPU-aa\nGPU-bb").find();
        assertThat(found.usable())
                .containsExactly(
                        new Gpu(1, "GPU-bb", "Two", List.of("/dev/nvidiactl", "/dev/nvidia5", "/dev/nvidia-uvm")));
        assertThat(found.problems()).extracting(Failure::cause).containsExactly("there is no /dev/nvidia0");
        assertThat(found.driver()).isEqualTo("550.54.14");
        assertThat(found.driverFiles())
                .containsEntry("libcuda.so.1", Path.of("/lib/libcuda.so.1"))
                .containsKey("libnvidia-ml.so.1")
                .doesNotContainKeys("libcudart.so.12", "libnvidia-glcore.so.550.54");
    }

    @Test
    void underWslTheToolListsThem() throws IOException {
        for (String file : List.of(
                "dev/dxg",
                "usr/lib/wsl/lib/libcuda.so.1",
                "usr/lib/wsl/lib/libdxcore.so",
                "usr/lib/wsl/lib/libd3d12.so")) write(file, "");
        Gpus found = answering("GPU-cc, 581.15, Three, with a comma").find();
        assertThat(found.usable()).containsExactly(new Gpu(0, "GPU-cc", "Three, with a comma", List.of("/dev/dxg")));
        assertThat(found.driverFiles()).containsOnlyKeys("libcuda.so.1", "libdxcore.so");
    }

    @Test
    void onlyAGpuThatReportsWorkIsBusy() {
        assertThat(answering("GPU-aa, 97\nGPU-bb, 3\nGPU-cc, [N/A]").busierThan(25))
                .containsExactly("GPU-aa");
    }

    @Test
    void eachCudaHasItsOldestDriver() {
        assertThat(Nvidia.driverLacking("470.256.02", 12)).contains(525);
        assertThat(Nvidia.driverLacking("525.60", 12)).isEmpty();
        assertThat(Nvidia.driverLacking("570.1", 14)).contains(580);
        assertThat(Nvidia.driverLacking("390.1", 0)).isEmpty();
    }
}
