package potluck.nfs;

import java.nio.file.Files;

/** Starts and reloads the NFS server and the automounter, under systemd or without it. Neither is ever restarted. */
final class Daemons {
    private static final String SERVER_REMEDY =
            "check that this kernel has an NFS server (`modprobe nfsd`), or add --client-only";
    private static final String AUTOFS_REMEDY = "check that this kernel has autofs (`modprobe autofs4`)";

    private final TargetSystem machine;

    Daemons(TargetSystem machine) {
        this.machine = machine;
    }

    void startServer() {
        if (hasSystemd()) machine.run(SERVER_REMEDY, "systemctl", "enable", "--now", "nfs-server");
        else if (machine.processNamed("rpc.mountd") == null) {
            machine.run(SERVER_REMEDY, "service", "nfs-kernel-server", "start");
        }
        reloadExports();
    }

    void reloadExports() {
        machine.run("mend what it names in /etc/exports or /etc/exports.d, and try again", "exportfs", "-ra");
    }

    void startAutomounter() {
        boolean wasRunning = reloadAutomounter();
        if (hasSystemd()) machine.run(AUTOFS_REMEDY, "systemctl", "enable", "--now", "autofs");
        else if (!wasRunning) machine.run(AUTOFS_REMEDY, "service", "autofs", "start");
    }

    /** Returns whether it is running. */
    boolean reloadAutomounter() {
        if (machine.processNamed("automount") == null) return false;
        String remedy = "restart autofs, and try again";
        if (hasSystemd()) machine.run(remedy, "systemctl", "reload", "autofs");
        else machine.run(remedy, "service", "autofs", "reload");
        return true;
    }

    private boolean hasSystemd() {
        return Files.isDirectory(machine.file("/run/systemd/system"));
    }
}
