package potluck.dashboard;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.Headers;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpHandler;
import java.io.IOException;
import java.io.InputStream;
import java.security.MessageDigest;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import potluck.coordinator.watch.OwnJobs;
import potluck.core.JobId;
import potluck.platform.Json;

/**
 * Answers requests for {@code /TOKEN/NAME}. The token is in the path, since a browser would send a cookie to
 * every other port of this machine too.
 */
final class Site implements HttpHandler {
    private static final Logger LOG = LoggerFactory.getLogger(Site.class);

    // Any other name is a web site that has pointed itself at loopback. The port differs behind `ssh -L`.
    private static final Pattern OWN_HOST = Pattern.compile("(?i)(127\\.0\\.0\\.1|localhost)(:[0-9]{1,5})?");
    private static final Pattern JOB = Pattern.compile("job=([0-9a-z]{1,16})");
    private static final Pattern FILE = Pattern.compile("[a-z]+\\.([a-z]+)");
    private static final Map<String, String> TYPES =
            Map.of("html", "text/html", "css", "text/css", "js", "text/javascript", "svg", "image/svg+xml");
    private static final String POLICY = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self';"
            + " img-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none';"
            + " require-trusted-types-for 'script'";

    private static final class Reply {
        final int status;
        final String type;
        final byte[] body;

        Reply(int status, String type, byte[] body) {
            this.status = status;
            this.type = type + "; charset=utf-8";
            this.body = body;
        }
    }

    private final byte[] token;
    private final PoolSampler sampler;
    private final OwnJobs own;
    private final Deadlocks deadlocks;

    Site(String token, PoolSampler sampler, OwnJobs own, Deadlocks deadlocks) {
        this.deadlocks = deadlocks;
        this.own = own;
        this.token = token.getBytes(UTF_8);
        this.sampler = sampler;
    }

    @Override
    public void handle(HttpExchange exchange) throws IOException {
        try (exchange) {
            Reply reply = answer(exchange);
            Headers headers = exchange.getResponseHeaders();
            headers.set("Content-Type", reply.type);
            headers.set("Content-Security-Policy", POLICY);
            headers.set("X-Content-Type-Options", "nosniff");
            headers.set("Referrer-Policy", "no-referrer");
            headers.set("Cache-Control", "no-store");
            headers.set("Allow", "GET, HEAD");
            boolean head = exchange.getRequestMethod().equals("HEAD");
            exchange.sendResponseHeaders(reply.status, head ? -1 : reply.body.length);
            if (!head) exchange.getResponseBody().write(reply.body);
        } catch (RuntimeException e) {
            LOG.error("the dashboard could not answer", e);
        }
    }

    private Reply answer(HttpExchange exchange) throws IOException {
        String host = exchange.getRequestHeaders().getFirst("Host");
        if (host == null || !OWN_HOST.matcher(host).matches())
            return text(403, "This page answers only as 127.0.0.1 or localhost.");
        String[] path = exchange.getRequestURI().getRawPath().split("/", 3);
        if (path.length < 2 || !MessageDigest.isEqual(path[1].getBytes(UTF_8), token))
            return text(403, "The token is missing or old. Run `potluck dashboard` for the address.");
        String method = exchange.getRequestMethod();
        if (!method.equals("GET") && !method.equals("HEAD")) return text(405, "The dashboard is read-only.");
        if (path.length == 2) {
            exchange.getResponseHeaders().set("Location", "/" + path[1] + "/");
            return text(302, "The address ends with a slash.");
        }
        if (path[2].endsWith(".json")) own.pageIsOpen();
        return switch (path[2]) {
            case "" -> file("index.html");
            case "pool.json" -> json(sampler.view());
            case "deadlocks.json" -> json(deadlocks.among(sampler.view().jobs()));
            case "job.json" -> ofJob(exchange, job -> own.view(job).stream().toList());
            case "trace.json" -> ofJob(exchange, own::timelines);
            case "metrics" -> new Reply(200, "text/plain; version=0.0.4", Metrics.of(sampler.view()));
            default -> file(path[2]);
        };
    }

    private Reply ofJob(HttpExchange exchange, Function<JobId, List<?>> part) {
        Matcher query = JOB.matcher(String.valueOf(exchange.getRequestURI().getRawQuery()));
        if (!query.matches()) return json(List.of());
        // It is from a look at the pool that this node learns which jobs are shown to it.
        sampler.view();
        return json(part.apply(new JobId(query.group(1))));
    }

    private static Reply json(Object value) {
        return new Reply(200, "application/json", Json.write(value));
    }

    private static Reply text(int status, String message) {
        return new Reply(status, "text/plain", (message + "\n").getBytes(UTF_8));
    }

    private static Reply file(String name) throws IOException {
        Matcher file = FILE.matcher(name);
        String type = file.matches() ? TYPES.get(file.group(1)) : null;
        try (InputStream in = type == null ? null : Site.class.getResourceAsStream(name)) {
            return type == null || in == null
                    ? text(404, "There is no such page.")
                    : new Reply(200, type, in.readAllBytes());
        }
    }
}
