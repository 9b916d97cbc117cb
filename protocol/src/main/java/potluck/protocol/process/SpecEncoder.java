package potluck.protocol.process;

import java.io.ByteArrayOutputStream;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.BitSet;
import java.util.List;
import potluck.core.RawText;
import potluck.protocol.process.ProcessSpec.Confinement;
import potluck.protocol.process.ProcessSpec.FilterInstruction;
import potluck.protocol.process.ProcessSpec.Limit;
import potluck.protocol.process.ProcessSpec.Variable;

/** Writes a spec as the instructions of {@code native/src/spec.h}, which the native program carries out in order. */
public final class SpecEncoder {
    private static final char ARGUMENT = 'a';
    private static final char DIRECTORY = 'd';
    private static final char UMASK = 'm';
    private static final char SOFT_LIMIT = 'l';
    private static final char BOTH_LIMITS = 'L';
    private static final char NICENESS = 'n';
    private static final char SESSION_NICENESS = 'N';
    private static final char PROCESSORS = 'p';
    private static final char CONTROL_GROUP = 'g';
    private static final char MOUNTS = 'w';
    private static final char NETWORK = 'W';
    private static final char HOSTNAME = 'h';
    private static final char USER = 'u';
    private static final char SCOPE_SOCKETS = 's';
    private static final char IGNORE_SIGINT = 'i';
    private static final char DESCRIPTOR = 'f';

    private static final int MAX_BYTES = 16 << 20;
    private static final int LOWERED_SESSION_NICENESS = 15;

    private final ByteArrayOutputStream out = new ByteArrayOutputStream();

    private SpecEncoder() {}

    /** Fails if a string holds a zero byte, or the whole is larger than any process could be given. */
    public static byte[] encode(ProcessSpec spec) throws ProtocolException {
        SpecEncoder encoder = new SpecEncoder();
        encoder.putPlacement(spec);
        if (spec.confinement() != null) encoder.putConfinement(spec.confinement());
        encoder.putProgram(spec);
        // Last, since a low limit on processes or files could fail an instruction before it.
        spec.limits().forEach(encoder::putLimit);
        if (encoder.out.size() > MAX_BYTES) throw new ProtocolException("the arguments and variables are too long");
        return encoder.out.toByteArray();
    }

    private void putPlacement(ProcessSpec spec) throws ProtocolException {
        if (spec.controlGroup() != null) putTexts(CONTROL_GROUP, spec.controlGroup());
        if (!spec.processors().isEmpty()) {
            BitSet processors = new BitSet();
            spec.processors().forEach(processors::set);
            put(new NativeMessage(PROCESSORS, 0, 0, processors.toByteArray()));
        }
        if (spec.niceness() > 0) put(new NativeMessage(NICENESS, spec.niceness(), 0));
        if (spec.lowersSession()) put(new NativeMessage(SESSION_NICENESS, LOWERED_SESSION_NICENESS, 0));
        if (spec.mounts() != null) putTexts(MOUNTS, spec.mounts());
        if (spec.network() != null) putTexts(NETWORK, spec.network());
        if (spec.hostname() != null) putTexts(HOSTNAME, spec.hostname());
        if (spec.uid() >= 0) put(new NativeMessage(USER, spec.uid(), 0));
    }

    private void putConfinement(Confinement confinement) throws ProtocolException {
        if (confinement.scopesSockets()) put(new NativeMessage(SCOPE_SOCKETS, 0, 0));
        if (confinement.keepsTerminal()) put(new NativeMessage(IGNORE_SIGINT, 0, 0));
        put(new NativeMessage(DESCRIPTOR, Confinement.INNER_DESCRIPTOR, 0, encode(confinement.inner())));
        if (!confinement.filter().isEmpty())
            put(new NativeMessage(DESCRIPTOR, Confinement.FILTER_DESCRIPTOR, 0, forKernel(confinement.filter())));
    }

    private static byte[] forKernel(List<FilterInstruction> filter) {
        ByteBuffer bytes = ByteBuffer.allocate(Long.BYTES * filter.size()).order(ByteOrder.nativeOrder());
        for (FilterInstruction instruction : filter) {
            bytes.putShort((short) instruction.code())
                    .put((byte) instruction.ifTrue())
                    .put((byte) instruction.ifFalse())
                    .putInt(instruction.operand());
        }
        return bytes.array();
    }

    private void putProgram(ProcessSpec spec) throws ProtocolException {
        for (String argument : spec.arguments()) putTexts(ARGUMENT, argument);
        for (Variable variable : spec.environment()) putVariable(variable);
        putTexts(DIRECTORY, spec.directory());
        // As a shell's cd does. Programs trust this variable, and the inherited one names the launcher's directory.
        putVariable(Variable.set("PWD", spec.directory()));
        if (spec.umask() >= 0) put(new NativeMessage(UMASK, spec.umask(), 0));
    }

    private void putVariable(Variable variable) throws ProtocolException {
        switch (variable.edit()) {
            case SET -> putTexts('=', variable.name(), variable.value());
            case DEFAULT -> putTexts('?', variable.name(), variable.value());
            case PREPEND -> putTexts('<', variable.name(), variable.value());
            case APPEND -> putTexts('>', variable.name(), variable.value());
            case RANK -> putTexts('#', variable.name(), variable.value());
            case UNSET -> putTexts('-', variable.name());
        }
    }

    private void putLimit(Limit limit) {
        int resource = switch (limit.resource()) {
            case CORE_BYTES -> 0;
            case OPEN_FILES -> 1;
            case PROCESSES -> 2;
            case STACK_BYTES -> 3;
        };
        long value = limit.value() == Limit.UNLIMITED ? -1 : limit.value();
        put(new NativeMessage(limit.hard() ? BOTH_LIMITS : SOFT_LIMIT, resource, value));
    }

    private void putTexts(char kind, String... texts) throws ProtocolException {
        for (String text : texts)
            if (text.indexOf('\0') >= 0) throw new ProtocolException("an argument or a variable holds a zero byte");
        put(new NativeMessage(kind, 0, 0, RawText.encode(String.join("\0", texts) + "\0")));
    }

    private void put(NativeMessage instruction) {
        out.writeBytes(instruction.encode());
    }
}
