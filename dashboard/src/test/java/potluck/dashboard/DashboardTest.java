package potluck.dashboard;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import potluck.core.FailureException;

class DashboardTest {
    private final MadeUpPool pool = MadeUpPool.busy(3);
    private final Dashboard dashboard = pool.dashboard("physics");
    private URI address;

    @BeforeEach
    void open() throws IOException {
        address = URI.create(dashboard.open(0));
    }

    @AfterEach
    void close() {
        dashboard.close();
    }

    private String ask(String method, String path, String host) throws IOException {
        try (Socket socket = new Socket(InetAddress.getByName(address.getHost()), address.getPort())) {
            socket.setSoTimeout(20_000);
            String request = method + " " + path + " HTTP/1.1\r\nHost: " + host + "\r\nConnection: close\r\n\r\n";
            socket.getOutputStream().write(request.getBytes(UTF_8));
            return new String(socket.getInputStream().readAllBytes(), UTF_8);
        }
    }

    private String get(String name) throws IOException {
        return ask("GET", address.getPath() + name, address.getAuthority());
    }

    @Test
    void pageIsOnLoopbackUnderAStrictPolicy() throws IOException {
        assertThat(address.toString()).matches("http://127\\.0\\.0\\.1:[0-9]+/[0-9a-f]{32}/");
        assertThat(get(""))
                .startsWith("HTTP/1.1 200")
                .contains("default-src 'none'")
                .doesNotContain("unsafe-");
        assertThat(ask("GET", address.getPath().substring(0, 33), "localhost:9000"))
                .startsWith("HTTP/1.1 302")
                .contains("Location: " + address.getPath());
    }

    @Test
    void withoutTheTokenNothingIsServedAndThePoolIsNotAsked() throws IOException {
        for (String path : List.of("/", "/metrics", "/pool.json", "/" + "0".repeat(32) + "/pool.json"))
            assertThat(ask("GET", path, "localhost")).startsWith("HTTP/1.1 403").contains("potluck dashboard");
        assertThat(pool.looks).hasValue(0);
    }

    @Test
    void otherHostsMethodsAndFilesAreRefused() throws IOException {
        for (String host : List.of("example.test", "localhost.example.test", "127.0.0.1.example.test:80"))
            assertThat(ask("GET", address.getPath(), host)).startsWith("HTTP/1.1 403");
        assertThat(ask("POST", address.getPath(), "localhost")).startsWith("HTTP/1.1 405");
        assertThat(get("missing.js")).startsWith("HTTP/1.1 404");
        assertThat(get("Site.class")).startsWith("HTTP/1.1 404");
        assertThat(get("../dashboard/page.js")).startsWith("HTTP/1.1 404");
    }

    @Test
    void metricsCountThePoolAndEscapeNames() throws IOException {
        pool.addNode("a\"b\nc", "paused", 2, 2);
        assertThat(get("metrics").lines())
                .contains(
                        "potluck_nodes{state=\"ready\"} 3.0",
                        "potluck_node_slots{id=\"n1\",node=\"lab-2\"} 8.0",
                        "potluck_node_free_slots{id=\"n3\",node=\"a\\\"b\\nc\"} 2.0",
                        "potluck_jobs{state=\"waiting\"} 1.0",
                        "potluck_ranks{state=\"running\"} 10.0",
                        "potluck_doctor_findings{status=\"warning\"} 1.0");
    }

    @Test
    void busyPortIsRefusedAndAFreeOneMovesThePage() throws IOException {
        int port;
        try (ServerSocket taken = new ServerSocket(0, 1, InetAddress.getByName(address.getHost()))) {
            port = taken.getLocalPort();
            assertThatThrownBy(() -> dashboard.open(port))
                    .isInstanceOfSatisfying(
                            FailureException.class,
                            e -> assertThat(e.failure().render()).contains("port " + port, "--port"));
        }
        assertThat(dashboard.open(0)).isEqualTo(address.toString());
        assertThat(get("")).startsWith("HTTP/1.1 200");

        address = URI.create(dashboard.open(port));
        assertThat(address.getPort()).isEqualTo(port);
        assertThat(get("")).startsWith("HTTP/1.1 200");
    }
}
