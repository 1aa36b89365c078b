import java.io.*;
import java.net.*;
import java.nio.charset.StandardCharsets;
import java.nio.file.*;
import java.util.*;
import java.util.concurrent.TimeUnit;

/** Does to files and to Python what KNIME does: `java Host MODE ARGUMENTS...`. */
public class Host {
    public static void main(String[] words) throws Exception {
        List<String> rest = Arrays.asList(words).subList(1, words.length);
        switch (words[0]) {
            case "load": load(); break;
            case "lock": lock(rest.get(0)); break;
            case "test": test(rest); break;
            case "kernel": kernel(rest); break;
            default: throw new IllegalArgumentException(words[0]);
        }
    }

    /** Each line of input is a properties file in Base64, and each line of output is its pairs as JSON, or null. */
    static void load() throws IOException {
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
        for (String line; (line = input.readLine()) != null; ) {
            Properties loaded = new Properties();
            try {
                loaded.load(new ByteArrayInputStream(Base64.getDecoder().decode(line)));
                StringJoiner pairs = new StringJoiner(",", "{", "}");
                loaded.forEach((key, value) -> pairs.add(json((String) key) + ":" + json((String) value)));
                System.out.println(pairs);
            } catch (IllegalArgumentException malformed) {
                System.out.println("null");
            }
        }
    }

    static String json(String text) {
        StringBuilder quoted = new StringBuilder("\"");
        text.chars().forEach(unit -> quoted.append(String.format("\\u%04x", unit)));
        return quoted + "\"";
    }

    /** Holds the file as Eclipse holds a workspace, until the input ends. */
    static void lock(String path) throws IOException {
        try (RandomAccessFile file = new RandomAccessFile(path, "rw")) {
            System.out.println(file.getChannel().tryLock(0, 1, false) == null ? "taken" : "locked");
            System.in.read();
        }
    }

    /** PREFS KEY: the command is one unsplit word, read from a preference file. */
    static ProcessBuilder python(List<String> words, List<String> arguments) throws IOException {
        Properties preferences = new Properties();
        try (InputStream file = Files.newInputStream(Paths.get(words.get(0)))) {
            preferences.load(file);
        }
        List<String> command = new ArrayList<>(List.of(preferences.getProperty(words.get(1))));
        command.addAll(arguments);
        return new ProcessBuilder(command);
    }

    /** PREFS KEY SCRIPT ARGUMENTS...: stderr is read to its end first, so a chatty launcher would hang here. */
    static void test(List<String> words) throws Exception {
        Process process = python(words, words.subList(2, words.size())).start();
        process.getErrorStream().transferTo(System.err);
        process.getInputStream().transferTo(System.out);
        System.out.flush();
    }

    /** PREFS KEY SCRIPT MODULES: Python dials back with its PID and a line of facts, and is then killed by PID. */
    static void kernel(List<String> words) throws Exception {
        try (ServerSocket server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            server.setSoTimeout(300_000);
            ProcessBuilder builder = python(words, List.of("-u", words.get(2), "" + server.getLocalPort()));
            builder.environment().merge("PYTHONPATH", words.get(3), (old, added) -> old + File.pathSeparator + added);
            Process process = builder.redirectError(ProcessBuilder.Redirect.INHERIT).start();
            process.onExit().thenRun(() -> { try { server.close(); } catch (IOException ignored) { } });
            try (Socket socket = server.accept()) {
                BufferedReader lines =
                    new BufferedReader(new InputStreamReader(socket.getInputStream(), StandardCharsets.UTF_8));
                long pid = Long.parseLong(lines.readLine());
                String facts = lines.readLine();
                boolean attached = process.isAlive();
                ProcessHandle.of(pid).get().destroyForcibly();
                boolean ended = process.waitFor(60, TimeUnit.SECONDS);
                System.out.printf("{\"attached\": %b, \"ended\": %b, \"facts\": %s}%n", attached, ended, facts);
            } finally {
                process.destroyForcibly();
            }
        }
    }
}
