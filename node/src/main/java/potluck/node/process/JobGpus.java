package potluck.node.process;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import potluck.platform.RawPaths;
import potluck.platform.host.Gpu;
import potluck.platform.host.Gpus;
import potluck.protocol.job.StepOrder;
import potluck.protocol.process.ProcessSpec;

/** The GPUs that one job has on this machine, out of {@code machine}. */
public record JobGpus(Gpus machine, List<Gpu> own) {
    public static final JobGpus NONE = new JobGpus(Gpus.NONE, List.of());

    private static final String DRIVER = Sandbox.ROOT + "/driver";

    /** Bubblewrap's words for their devices, and for the driver's files, which must be of the same version as this kernel's. */
    List<String> sandboxWords() {
        List<String> words = new ArrayList<>();
        own.stream()
                .flatMap(gpu -> gpu.devices().stream())
                .distinct()
                .forEach(device -> words.addAll(List.of("--dev-bind", device, device)));
        if (!own.isEmpty())
            machine.driverFiles()
                    .forEach((name, file) ->
                            words.addAll(List.of("--ro-bind-try", RawPaths.text(file), DRIVER + "/" + name)));
        return words;
    }

    /** Tells ranks which are theirs: so many each, in turn, or with 0 all. */
    public List<Supervisors.RankGroup> shownTo(List<Supervisors.RankGroup> ranks, int perRank, boolean inSandbox) {
        if (machine.usable().isEmpty()) return ranks;
        List<Supervisors.RankGroup> told = new ArrayList<>();
        long next = 0;
        for (Supervisors.RankGroup group : ranks) {
            if (perRank <= 0 || perRank >= own.size() || group.first() == StepOrder.Ranks.SPAWNED) {
                told.add(group.with(variables(own, inSandbox)));
                continue;
            }
            for (int i = 0; i < group.count(); i++, next += perRank) {
                List<Gpu> its = LongStream.range(next, next + perRank)
                        .mapToObj(index -> own.get((int) (index % own.size())))
                        .toList();
                told.add(new Supervisors.RankGroup(group.first() + i, 1, group.spec(), group.readInput())
                        .with(variables(its, inSandbox)));
            }
        }
        return told;
    }

    private List<ProcessSpec.Variable> variables(List<Gpu> visible, boolean inSandbox) {
        ProcessSpec.Variable choice = ProcessSpec.Variable.set(
                machine.choice(), visible.stream().map(Gpu::id).collect(Collectors.joining(",")));
        if (!inSandbox || visible.isEmpty()) return List.of(choice);
        return List.of(
                choice,
                new ProcessSpec.Variable(ProcessSpec.Edit.PREPEND, "LD_LIBRARY_PATH", DRIVER),
                new ProcessSpec.Variable(ProcessSpec.Edit.PREPEND, "PATH", DRIVER));
    }
}
