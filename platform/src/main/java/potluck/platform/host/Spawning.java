package potluck.platform.host;

/** How this JVM starts processes. */
public final class Spawning {
    private static final String MECHANISM = "jdk.lang.Process.launchMechanism";
    private static final int DEPRECATES_VFORK = 25;

    private Spawning() {}

    /**
     * By default Java starts each process through its {@code jspawnhelper}. An update of Java replaces that program with
     * one that refuses the JVMs that are still running. Call this before the first process is started.
     */
    public static void avoidHelper() {
        if (System.getProperty(MECHANISM) != null) return;
        // A fork copies the JVM's page tables, which takes milliseconds.
        System.setProperty(MECHANISM, Runtime.version().feature() < DEPRECATES_VFORK ? "VFORK" : "FORK");
    }
}
