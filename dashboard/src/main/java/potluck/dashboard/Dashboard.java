package potluck.dashboard;

import com.sun.net.httpserver.HttpServer;
import java.io.Closeable;
import java.io.IOException;
import java.net.BindException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import potluck.coordinator.RecentJobs;
import potluck.coordinator.watch.OwnJobs;
import potluck.core.Failure;
import potluck.mesh.identity.Policy;
import potluck.platform.Causes;
import potluck.platform.Digests;
import potluck.platform.time.Scheduler;
import potluck.protocol.local.DoctorReport;
import potluck.protocol.local.NodeSummary;

/** The web server. It has no socket or thread until it is opened, and asks the pool only while someone looks. */
public final class Dashboard implements Closeable {
    private static final byte[] LOOPBACK = {127, 0, 0, 1};

    private final Scheduler scheduler;
    private final String token = Digests.randomHex(16);
    private final PoolSampler sampler;
    private final OwnJobs own;
    private @Nullable HttpServer server;

    public Dashboard(
            Scheduler scheduler,
            String pool,
            Supplier<Policy> policy,
            Supplier<List<NodeSummary>> nodes,
            Supplier<RecentJobs.Look> jobs,
            Supplier<Optional<DoctorReport>> doctor,
            OwnJobs own) {
        this.scheduler = scheduler;
        this.own = own;
        sampler = new PoolSampler(scheduler, pool, policy, nodes, jobs, doctor);
    }

    /** Gives the page's address. Port 0 keeps the port in use, or takes any; another port moves the page there. */
    public synchronized String open(int port) throws IOException {
        HttpServer serving = server;
        if (serving == null || (port != 0 && port != serving.getAddress().getPort())) {
            serving = listen(port);
            close();
            server = serving;
        }
        return "http://127.0.0.1:" + serving.getAddress().getPort() + "/" + token + "/";
    }

    private HttpServer listen(int port) throws IOException {
        // Any user of this machine can connect, and each connection holds a thread while its request arrives.
        System.setProperty("jdk.httpserver.maxConnections", "64");
        System.setProperty("sun.net.httpserver.maxReqTime", "10");
        System.setProperty("sun.net.httpserver.maxRspTime", "30");
        HttpServer created;
        try {
            created = HttpServer.create(new InetSocketAddress(InetAddress.getByAddress(LOOPBACK), port), 0);
        } catch (BindException e) {
            throw Failure.cannot(
                            "cannot serve the dashboard on port " + port,
                            Causes.of(e),
                            "give another --port above 1023, or leave it out")
                    .exception();
        }
        created.createContext("/", new Site(token, sampler, own, new Deadlocks(scheduler, own)));
        created.setExecutor(exchange -> scheduler.run(exchange::run));
        created.start();
        return created;
    }

    @Override
    public synchronized void close() {
        if (server != null) server.stop(0);
        server = null;
    }
}
