package potluck.protocol.local;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** One run of {@code doctor}, causes before symptoms. {@code at} is in milliseconds since 1970. */
public record DoctorReport(List<Finding> findings, @Nullable Bandwidth bandwidth, long at) {}
