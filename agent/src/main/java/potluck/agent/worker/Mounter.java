package potluck.agent.worker;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import potluck.agent.process.JobNamespaces;
import potluck.agent.process.NamespaceHolder;
import potluck.agent.process.Supervisors;
import potluck.core.NodeId;
import potluck.mesh.membership.NodeInfo;
import potluck.mesh.membership.Roster;
import potluck.mesh.network.PeerStream;
import potluck.mesh.network.PeerStreams;
import potluck.mesh.network.Purpose;
import potluck.platform.time.Scheduler;
import potluck.protocol.files.FileCall;
import potluck.protocol.files.FileReply;
import potluck.protocol.files.FileService;
import potluck.share.Share;
import potluck.share.software.SoftwareFileSystem;

/** Mounts the submitter's directory and software for the jobs that run here, and passes software on to their other workers. */
public final class Mounter {
    private static final Duration PEER_PATIENCE = Duration.ofSeconds(5);
    private static final char KEY = 'k';

    final Scheduler scheduler;
    final Share share;
    private final PeerStreams streams;
    private final Supervisors supervisors;
    private final Roster roster;
    private final Map<String, SoftwareFileSystem> byKey = new ConcurrentHashMap<>();

    public Mounter(Scheduler scheduler, PeerStreams streams, Supervisors supervisors, Roster roster, Share share) {
        this.scheduler = scheduler;
        this.streams = streams;
        this.supervisors = supervisors;
        this.roster = roster;
        this.share = share;
        streams.serve(Purpose.SOFTWARE_PIECES, stream -> {
            String key = stream.frames().read().text();
            FileService pieces = call -> {
                SoftwareFileSystem software = byKey.get(key);
                if (software == null) throw new IOException("the job is over");
                return software.pieceFor(call);
            };
            pieces.serve(stream.frames());
        });
    }

    NodeInfo self() {
        return roster.self();
    }

    NamespaceHolder mount(Path directory, boolean writable, @Nullable String location) throws IOException {
        return JobNamespaces.mount(supervisors.program(), directory, writable, location);
    }

    /** Until the result is closed. */
    Closeable offer(String key, SoftwareFileSystem software) {
        byKey.put(key, software);
        return () -> byKey.remove(key, software);
    }

    /** It connects at the first call, which never comes if all the pieces are here. */
    FileService peer(NodeId node, String key, Consumer<Closeable> closeLater) {
        return new FileService() {
            private @Nullable FileService connected;

            @Override
            public FileReply call(FileCall call) throws IOException {
                if (connected == null) {
                    PeerStream stream = streams.open(node, Purpose.SOFTWARE_PIECES);
                    closeLater.accept(stream);
                    stream.readTimeout(PEER_PATIENCE);
                    stream.frames().write(KEY, key);
                    connected = FileService.over(stream.frames());
                }
                return connected.call(call);
            }
        };
    }
}
