package potluck.e2e;

/** The programs {@code wrong.*}, as a student would compile them. */
final class WrongPrograms {
    private WrongPrograms() {}

    /** Two hosts of two slots, with the programs on the second. */
    static Lab pool() {
        Lab lab = Lab.up(2).form("--slots 2");
        Host host = lab.host(2);
        host.ok("cp /srv/lab/wrong.{c,f90,py} .");
        for (String mpi : Lab.MPIS)
            host.ok("mpicc.%1$s -g -o wrong.%1$s wrong.c; mpifort.%1$s -g -o fortran.%1$s wrong.f90".formatted(mpi));
        return lab;
    }

    /** The file and number of the line whose comment is {@code name}. */
    static String line(Host host, String file, String name) {
        return file + ":" + host.ok("grep -nE '(/\\*|!|#) %s( \\*/)?$' %s | cut -d: -f1".formatted(name, file));
    }
}
