package potluck.node.process;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import potluck.protocol.process.ProcessSpec.FilterInstruction;

/** Compiles {@code system-calls.txt} into a seccomp filter. A denied call fails; it does not kill its caller. */
final class SystemCallFilter {
    /** A way of calling the kernel: its column in the table, and the kernel's AUDIT_ARCH for it. */
    private record Convention(String column, int audit) {}

    private static final List<Convention> INTEL =
            List.of(new Convention("x86_64", 0xc000003e), new Convention("x86", 0x40000003));
    private static final List<Convention> ARM =
            List.of(new Convention("aarch64", 0xc00000b7), new Convention("arm", 0x40000028));

    // By the JVM's name for the processor. A 32-bit JVM may run on a kernel that takes 64-bit calls too.
    private static final Map<String, List<Convention>> CONVENTIONS = Map.of(
            "amd64", INTEL,
            "i386", INTEL,
            "aarch64", ARM,
            "arm", ARM,
            "riscv64", List.of(new Convention("riscv64", 0xc00000f3)));

    private static final int LOAD = 0x20;
    private static final int IF_EQUAL = 0x15;
    private static final int IF_AT_LEAST = 0x35;
    private static final int IF_ANY_BIT = 0x45;
    private static final int RETURN = 0x06;

    // Places in the kernel's seccomp_data. All these processors are little-endian, so an argument's low half is first.
    private static final int CALL = 0;
    private static final int CONVENTION = 4;
    private static final int FIRST_ARGUMENT = 16;
    private static final int SECOND_ARGUMENT = 24;

    private static final FilterInstruction ALLOW = new FilterInstruction(RETURN, 0, 0, 0x7fff0000);
    private static final FilterInstruction EPERM = new FilterInstruction(RETURN, 0, 0, 0x00050000 | 1);
    private static final FilterInstruction ENOSYS = new FilterInstruction(RETURN, 0, 0, 0x00050000 | 38);

    // CLONE_NEWNS, and CLONE_NEWCGROUP to CLONE_NEWNET. Any other kind needs a capability that only NEWUSER gives.
    private static final int NEW_NAMESPACES = 0x7e020000;
    private static final int TIOCSTI = 0x5412;
    private static final int TIOCLINUX = 0x541c;

    // The x32 convention passes for x86_64, and has these numbers for the same calls.
    private static final int FIRST_X32_CALL = 0x40000000;

    private SystemCallFilter() {}

    /** Empty for a processor that the table lacks. */
    static List<FilterInstruction> forThisMachine() {
        return compile(table());
    }

    /** It may make sandboxes of its own. */
    static List<FilterInstruction> forDeputy() {
        return compile(table().stream()
                .filter(row -> !row.get(1).matches("mounts|namespaces"))
                .toList());
    }

    private static List<FilterInstruction> compile(List<List<String>> table) {
        List<Convention> conventions = CONVENTIONS.get(System.getProperty("os.arch"));
        if (conventions == null) return List.of();

        List<FilterInstruction> filter = new ArrayList<>(List.of(load(CONVENTION)));
        for (Convention convention : conventions) addIfEqual(filter, convention.audit(), rules(table, convention));
        filter.add(ENOSYS);
        return List.copyOf(filter);
    }

    private static List<FilterInstruction> rules(List<List<String>> table, Convention convention) {
        int column = table.get(0).indexOf(convention.column());
        List<FilterInstruction> rules =
                new ArrayList<>(List.of(load(CALL), new FilterInstruction(IF_AT_LEAST, 0, 1, FIRST_X32_CALL), ENOSYS));
        for (List<String> row : table.subList(1, table.size())) {
            if (!row.get(column).equals("-")) addIfEqual(rules, Integer.parseInt(row.get(column)), rule(row.get(1)));
        }
        rules.add(ALLOW);
        return rules;
    }

    private static List<FilterInstruction> rule(String name) {
        return switch (name) {
            case "deny", "mounts" -> List.of(EPERM);
            case "absent" -> List.of(ENOSYS);
            case "namespaces" ->
                List.of(load(FIRST_ARGUMENT), new FilterInstruction(IF_ANY_BIT, 0, 1, NEW_NAMESPACES), EPERM, ALLOW);
            case "terminal" ->
                List.of(
                        load(SECOND_ARGUMENT),
                        new FilterInstruction(IF_EQUAL, 1, 0, TIOCSTI),
                        new FilterInstruction(IF_EQUAL, 0, 1, TIOCLINUX),
                        EPERM,
                        ALLOW);
            default -> throw new AssertionError("unknown rule: " + name);
        };
    }

    private static void addIfEqual(List<FilterInstruction> filter, int value, List<FilterInstruction> then) {
        if (then.size() > 0xff) throw new AssertionError("too far for one jump: " + then.size());
        filter.add(new FilterInstruction(IF_EQUAL, 0, then.size(), value));
        filter.addAll(then);
    }

    private static FilterInstruction load(int place) {
        return new FilterInstruction(LOAD, 0, 0, place);
    }

    private static List<List<String>> table() {
        try (InputStream in = Objects.requireNonNull(SystemCallFilter.class.getResourceAsStream("system-calls.txt"))) {
            return new String(in.readAllBytes(), UTF_8)
                    .lines()
                    .filter(line -> !line.isEmpty() && !line.startsWith("#"))
                    .map(line -> List.of(line.split(" +")))
                    .toList();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
