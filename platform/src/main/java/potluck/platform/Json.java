package potluck.platform;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import com.fasterxml.jackson.annotation.Nulls;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.DeserializationContext;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonDeserializer;
import com.fasterxml.jackson.databind.MapperFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.PropertyNamingStrategies;
import com.fasterxml.jackson.databind.SerializationFeature;
import com.fasterxml.jackson.databind.cfg.MapperConfig;
import com.fasterxml.jackson.databind.introspect.Annotated;
import com.fasterxml.jackson.databind.introspect.AnnotatedClass;
import com.fasterxml.jackson.databind.introspect.AnnotatedParameter;
import com.fasterxml.jackson.databind.introspect.JacksonAnnotationIntrospector;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.jsontype.NamedType;
import com.fasterxml.jackson.databind.module.SimpleModule;
import com.fasterxml.jackson.databind.ser.std.ToStringSerializer;
import java.io.IOException;
import java.lang.reflect.RecordComponent;
import java.net.ProtocolException;
import java.time.Duration;
import java.time.format.DateTimeParseException;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import potluck.core.JobId;
import potluck.core.NodeId;

/**
 * The JSON of messages, files and {@code --json}: records with snake_case keys.
 *
 * <p>A member of a sealed interface carries its simple name as {@code type}. Unknown keys are ignored. A
 * component that is not {@code @Nullable} is never null: a missing collection is empty, a missing number or
 * flag is zero or false, and anything else that is missing is an error.
 */
public final class Json {
    private static final ObjectMapper MAPPER = JsonMapper.builder()
            .annotationIntrospector(new Conventions())
            .propertyNamingStrategy(PropertyNamingStrategies.SNAKE_CASE)
            .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
            .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
            .disable(SerializationFeature.FAIL_ON_EMPTY_BEANS)
            .disable(MapperFeature.AUTO_DETECT_IS_GETTERS)
            .addModule(ids())
            .build();

    private Json() {}

    public static byte[] write(Object value) {
        try {
            return MAPPER.writeValueAsBytes(value);
        } catch (JsonProcessingException e) {
            throw new AssertionError("cannot write " + value.getClass(), e);
        }
    }

    public static String pretty(Object value) {
        try {
            return new String(MAPPER.writerWithDefaultPrettyPrinter().writeValueAsBytes(value), UTF_8);
        } catch (JsonProcessingException e) {
            throw new AssertionError("cannot write " + value.getClass(), e);
        }
    }

    public static <T> T read(byte[] json, Class<T> type) throws IOException {
        T value = MAPPER.readValue(json, type);
        if (value == null) throw new ProtocolException("null is no " + type.getSimpleName());
        return value;
    }

    /** Does the work that the first value of each type, or of its sealed family, would otherwise wait for. */
    public static void prepare(Class<?>... types) {
        for (Class<?> type : types) {
            var unusedReader = MAPPER.readerFor(type);
            var unusedWriter = MAPPER.writerFor(type);
            if (type.isSealed()) prepare(type.getPermittedSubclasses());
        }
    }

    private static SimpleModule ids() {
        return new SimpleModule()
                .addSerializer(NodeId.class, ToStringSerializer.instance)
                .addSerializer(JobId.class, ToStringSerializer.instance)
                .addSerializer(Duration.class, ToStringSerializer.instance)
                .addDeserializer(Duration.class, fromText(Duration::parse))
                .addDeserializer(NodeId.class, fromText(NodeId::new))
                .addDeserializer(JobId.class, fromText(JobId::new));
    }

    private static <T> JsonDeserializer<T> fromText(Function<String, T> parse) {
        return new JsonDeserializer<>() {
            @Override
            public T deserialize(JsonParser parser, DeserializationContext context) throws IOException {
                try {
                    return parse.apply(context.readValue(parser, String.class));
                } catch (IllegalArgumentException | DateTimeParseException e) {
                    throw new ProtocolException(e.getMessage());
                }
            }
        };
    }

    private static final class Conventions extends JacksonAnnotationIntrospector {
        @Override
        public JsonTypeInfo.@Nullable Value findPolymorphicTypeInfo(MapperConfig<?> config, Annotated annotated) {
            if (!(annotated instanceof AnnotatedClass) || !belongsToSealedFamily(annotated.getRawType())) return null;
            return JsonTypeInfo.Value.construct(
                    JsonTypeInfo.Id.SIMPLE_NAME, JsonTypeInfo.As.PROPERTY, "type", null, false, true, true);
        }

        private static boolean belongsToSealedFamily(Class<?> type) {
            if (!type.getName().startsWith("potluck.") || type.isEnum()) return false;
            return type.isSealed() || Arrays.stream(type.getInterfaces()).anyMatch(Class::isSealed);
        }

        @Override
        public @Nullable List<NamedType> findSubtypes(Annotated annotated) {
            Class<?> type = annotated.getRawType();
            if (!type.isInterface() || !type.isSealed()) return null;
            return Arrays.stream(type.getPermittedSubclasses())
                    .map(NamedType::new)
                    .toList();
        }

        @Override
        public JsonSetter.Value findSetterInfo(Annotated annotated) {
            if (!(annotated instanceof AnnotatedParameter parameter)
                    || !parameter.getDeclaringClass().isRecord()
                    || parameter.getRawType().isPrimitive()) {
                return JsonSetter.Value.empty();
            }
            RecordComponent[] components = parameter.getDeclaringClass().getRecordComponents();
            if (parameter.getIndex() >= components.length
                    || components[parameter.getIndex()].getAnnotatedType().isAnnotationPresent(Nullable.class)) {
                return JsonSetter.Value.empty();
            }
            Class<?> type = parameter.getRawType();
            boolean collection = Collection.class.isAssignableFrom(type) || Map.class.isAssignableFrom(type);
            return JsonSetter.Value.construct(collection ? Nulls.AS_EMPTY : Nulls.FAIL, Nulls.FAIL);
        }
    }
}
