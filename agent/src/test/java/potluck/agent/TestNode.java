package potluck.agent;

import java.util.List;
import potluck.agent.host.Machine;
import potluck.agent.host.Nic;
import potluck.agent.host.RdmaPort;
import potluck.agent.membership.NodeInfo;
import potluck.core.NodeId;

/** Describes a node that exists only in a test: a machine of its own, with two slots. */
public final class TestNode {
    private final String name;
    private List<Nic> nics;
    private List<RdmaPort> rdma = List.of();
    private String machine;
    private String kernel;
    private String hostname;
    private String release = "0.1.0";
    private String glibc = "2.36";
    private String arch = "x86_64";
    private List<String> features = List.of("avx2");
    private List<String> tags = List.of();
    private int slots = 2;

    /** Its address ends in {@code number}. */
    public TestNode(String name, int number) {
        this.name = name;
        machine = name;
        kernel = name;
        hostname = name;
        nics = List.of(new Nic("eth0", "192.0.2." + number, 24, 1500, 1000));
    }

    public static NodeInfo node(String name, int number) {
        return new TestNode(name, number).build();
    }

    public static RdmaPort infiniBand(String state, double gigabits) {
        return new RdmaPort("mlx5_0", 1, "InfiniBand", state, gigabits, "InfiniBand a");
    }

    public TestNode nics(Nic... value) {
        nics = List.of(value);
        return this;
    }

    public TestNode rdma(RdmaPort... value) {
        rdma = List.of(value);
        return this;
    }

    public TestNode features(String... value) {
        features = List.of(value);
        return this;
    }

    public TestNode tags(String... value) {
        tags = List.of(value);
        return this;
    }

    public TestNode machine(String value) {
        machine = value;
        return this;
    }

    public TestNode kernel(String value) {
        kernel = value;
        return this;
    }

    public TestNode hostname(String value) {
        hostname = value;
        return this;
    }

    public TestNode release(String value) {
        release = value;
        return this;
    }

    public TestNode glibc(String value) {
        glibc = value;
        return this;
    }

    public TestNode arch(String value) {
        arch = value;
        return this;
    }

    public TestNode slots(int value) {
        slots = value;
        return this;
    }

    public NodeInfo build() {
        return new NodeInfo(
                new NodeId(name),
                1,
                0,
                name,
                0,
                "invite",
                release,
                List.of(),
                nics,
                null,
                rdma,
                new Machine(machine, kernel, hostname, arch, false, glibc, features, 2, 1L << 32),
                tags,
                true,
                1L << 30,
                slots,
                NodeInfo.READY);
    }
}
